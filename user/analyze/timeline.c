// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/timeline.h"

#include <math.h>

#define SPANS 100
#define HIGHEST_LOG10_P (-3.3)
#define LEAST_EXPLAINED 0.01

struct sums {
	const struct profile *profile;
	double span_seconds;
	struct time_span spans[SPANS]; /* with sums for slowdowns */
	/* Of a cost's distance from its schedule's mean: with the time, and the schedule before. */
	struct correlation drift, carry_over;
	u32 previous;
};

static void add_residual(struct sums *sums, const struct sample *sample)
{
	const struct profile *profile = sums->profile;
	double residual = sample->cost - profile->means[sample->subject];

	correlation_add(&sums->drift, sample->time, residual);
	if (sums->previous != SUBJECT_BASELINE &&
	    profile->ranking.schedules[sums->previous].undisturbed)
		correlation_add(&sums->carry_over, profile->means[sums->previous], residual);
}

static void count_sample(struct time_span *span, u32 causes)
{
	span->samples++;
	span->disturbed += causes != 0;
	span->interrupt += !!(causes & DISTURBED_INTERRUPT);
	span->canary += !!(causes & DISTURBED_CANARY);
	span->device += !!(causes & DISTURBED_DEVICE);
	span->timer += !!(causes & DISTURBED_TIMER);
	span->ipi += !!(causes & DISTURBED_IPI);
	span->softirq += !!(causes & DISTURBED_SOFTIRQ);
	span->nmi += !!(causes & DISTURBED_NMI);
	span->task_switch += !!(causes & DISTURBED_SWITCH);
	span->page_fault += !!(causes & DISTURBED_PAGE_FAULT);
}

static int add_batch(const struct samples *batch, void *context)
{
	struct sums *sums = context;
	const struct ranking *ranking = &sums->profile->ranking;

	vec_for_each(sample, &batch->rows) {
		bool is_baseline = sample->subject == SUBJECT_BASELINE;
		const struct estimate *own =
			is_baseline ? &ranking->baseline : &ranking->schedules[sample->subject];
		struct time_span *span = &sums->spans[(size_t)fmin(
			fmax(sample->time / sums->span_seconds, 0), SPANS - 1)];

		count_sample(span, sample->disturbed);
		span->slowdown += sample->cost / own->cost;
		if (!is_baseline && !sample->disturbed && own->undisturbed > 1)
			add_residual(sums, sample);
		sums->previous = sample->subject;
	}
	return 0;
}

static struct influence influence_of(const struct correlation *correlation)
{
	double r = correlation_r(correlation), log10_p = correlation_log10_p(correlation);

	return (struct influence){ r, correlation_slope(correlation), log10_p,
				   r * r >= LEAST_EXPLAINED && log10_p <= HIGHEST_LOG10_P };
}

int timeline_of(const struct profile *profile, struct run_timeline *timeline)
{
	struct sums sums = { profile, profile->run->seconds / SPANS, .previous = SUBJECT_BASELINE };
	int err = run_visit_samples(profile->run, PHASE_EXPLORE, add_batch, &sums);

	*timeline = (struct run_timeline){ .visiting_order = { influence_of(&sums.drift),
							       influence_of(&sums.carry_over) } };
	for (size_t i = 0; i < SPANS; i++) {
		struct time_span span = sums.spans[i];

		if (!span.samples)
			continue;
		span.seconds = ((double)i + 0.5) * sums.span_seconds;
		span.slowdown = span.slowdown / (double)span.samples - 1;
		vec_push(&timeline->interference, span);
	}
	return err;
}
