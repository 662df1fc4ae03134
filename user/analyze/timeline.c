// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/timeline.h"

#include <math.h>

#define SPANS 100
#define HIGHEST_LOG10_P (-3.3)
#define LEAST_EXPLAINED 0.01

static const struct {
	u32 mask;
	const char *name;
} causes[] = {
	{ DISTURBED_INTERRUPT, "interrupt" },
	{ DISTURBED_CANARY, "canary" },
	{ DISTURBED_DEVICE, "device" },
	{ DISTURBED_TIMER, "timer" },
	{ DISTURBED_IPI, "ipi" },
	{ DISTURBED_SOFTIRQ, "softirq" },
	{ DISTURBED_NMI, "nmi" },
	{ DISTURBED_SWITCH, "switch" },
	{ DISTURBED_PAGE_FAULT, "page_fault" },
};

struct span {
	u64 samples, disturbed, by_cause[ARRAY_SIZE(causes)];
	double slowdown; /* the sum of each cost over its subject's */
};

struct timeline {
	const struct profile *profile;
	double span_seconds;
	struct span spans[SPANS];
	/* Of a cost's distance from its schedule's mean: with the time, and the schedule before. */
	struct correlation drift, carry_over;
	u32 previous;
};

static void add_residual(struct timeline *timeline, const struct sample *sample)
{
	const struct profile *profile = timeline->profile;
	double residual = sample->cost - profile->means[sample->subject];

	correlation_add(&timeline->drift, sample->time, residual);
	if (timeline->previous != SUBJECT_BASELINE &&
	    profile->ranking.schedules[timeline->previous].undisturbed)
		correlation_add(&timeline->carry_over, profile->means[timeline->previous],
				residual);
}

static int add_batch(const struct samples *batch, void *context)
{
	struct timeline *timeline = context;
	const struct ranking *ranking = &timeline->profile->ranking;

	vec_for_each(sample, &batch->rows) {
		bool is_baseline = sample->subject == SUBJECT_BASELINE;
		const struct estimate *own =
			is_baseline ? &ranking->baseline : &ranking->schedules[sample->subject];
		struct span *span = &timeline->spans[(size_t)fmin(
			fmax(sample->time / timeline->span_seconds, 0), SPANS - 1)];

		span->samples++;
		span->disturbed += sample->disturbed != 0;
		span->slowdown += sample->cost / own->cost;
		for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
			span->by_cause[i] += (sample->disturbed & causes[i].mask) != 0;
		if (!is_baseline && !sample->disturbed && own->undisturbed > 1)
			add_residual(timeline, sample);
		timeline->previous = sample->subject;
	}
	return 0;
}

static json_t *describe_spans(const struct timeline *timeline)
{
	json_t *list = json_array();

	for (size_t i = 0; i < SPANS; i++) {
		const struct span *span = &timeline->spans[i];
		json_t *described;

		if (!span->samples)
			continue;
		described = json_pack("{sosIsIso}", "seconds",
				      json_figure(((double)i + 0.5) * timeline->span_seconds),
				      "samples", (json_int_t)span->samples, "disturbed",
				      (json_int_t)span->disturbed, "slowdown",
				      json_figure(span->slowdown / (double)span->samples - 1));
		for (size_t j = 0; j < ARRAY_SIZE(causes); j++)
			json_object_set_new(described, causes[j].name,
					    json_integer((json_int_t)span->by_cause[j]));
		json_array_append_new(list, described);
	}
	return list;
}

static json_t *describe_influence(const struct correlation *correlation)
{
	double r = correlation_r(correlation), log10_p = correlation_log10_p(correlation);

	return json_pack("{sosososb}", "r", json_figure(r), "slope",
			 json_figure(correlation_slope(correlation)), "log10_p",
			 json_figure(log10_p), "matters",
			 r * r >= LEAST_EXPLAINED && log10_p <= HIGHEST_LOG10_P);
}

int timeline_describe(const struct profile *profile, json_t *analysis)
{
	struct timeline timeline = { profile, profile->run->seconds / SPANS,
				     .previous = SUBJECT_BASELINE };
	int err = run_visit_samples(profile->run, PHASE_EXPLORE, add_batch, &timeline);

	json_object_update_new(
		analysis, json_pack("{so s{soso}}", "interference", describe_spans(&timeline),
				    "visiting_order", "drift", describe_influence(&timeline.drift),
				    "carry_over", describe_influence(&timeline.carry_over)));
	return err;
}
