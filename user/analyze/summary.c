// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/summary.h"

#include <math.h>

static int add_subject(u32 subject, const struct samples *own, void *context)
{
	struct estimate estimate = estimate_from(own->rows.at, own->rows.count);
	struct ranking *ranking = context;

	ranking->samples += estimate.samples;
	ranking->undisturbed += estimate.undisturbed;
	if (subject == SUBJECT_BASELINE) {
		ranking->baseline = estimate;
	} else {
		ranking->schedules[subject] = estimate;
		vec_push(&ranking->by_cost, subject);
	}
	return 0;
}

static int by_cost(const void *a, const void *b, void *context)
{
	const struct estimate *estimates = context;
	u32 first = *(const u32 *)a, second = *(const u32 *)b;

	return COMPARE(estimates[first].cost, estimates[second].cost) ?: COMPARE(first, second);
}

int ranking_of(const struct run *run, struct ranking *ranking)
{
	int err;

	*ranking = (struct ranking){ estimate_from(NULL, 0),
				     xcalloc(run->schedules.count, sizeof(struct estimate)) };
	err = run_visit_subjects(run, add_subject, ranking);
	if (ranking->by_cost.count)
		qsort_r(ranking->by_cost.at, ranking->by_cost.count, sizeof(u32), by_cost,
			ranking->schedules);
	return err;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->schedules);
	ranking->schedules = NULL;
	vec_free(&ranking->by_cost);
}

static void copy_members(json_t *to, const json_t *from, const char *const *keys)
{
	for (; *keys; keys++)
		json_object_set(to, *keys, json_object_get(from, *keys) ?: json_null());
}

static json_t *describe_schedule(const struct run *run, const struct ranking *ranking, size_t place)
{
	u32 schedule;

	if (place >= ranking->by_cost.count)
		return json_pack("{snsn}", "rank", "cost");
	schedule = ranking->by_cost.at[place];
	return json_pack(
		"{sososo}", "rank", json_text(run_rank(run, schedule)), "cost",
		json_figure(ranking->schedules[schedule].cost), "gain",
		json_figure(1 - ranking->schedules[schedule].cost / ranking->baseline.cost));
}

/* The lowest of many noisy figures is too low, so a confirmed gain replaces it where there is one.
 */
static json_t *describe_best(const struct run *run, const struct ranking *ranking)
{
	const json_t *verdict = run_record(run, "verdict");
	json_t *best = describe_schedule(run, ranking, 0);

	copy_members(best, verdict, (const char *const[]){ "gain_low", "gain_high", NULL });
	json_object_set_new(best, "confirmed", json_boolean(verdict));
	if (!verdict)
		return best;
	json_object_update(best, (json_t *)verdict);
	json_object_del(best, "improved");
	json_object_set_new(
		best, "cost",
		json_figure(ranking->baseline.cost * (1 - json_get_figure(verdict, "gain"))));
	return best;
}

/* It was measured later than the schedules, so only its ratio to the baseline carries over. */
static json_t *describe_second_baseline(const json_t *record, const struct ranking *ranking)
{
	bool is_same = json_is_true(json_object_get(record, "same_code"));
	double ratio = json_get_figure(record, "cost") / json_get_figure(record, "baseline_cost");

	return json_pack("{sosb}", "cost",
			 json_figure(ranking->baseline.cost * (is_same ? 1 : ratio)), "same_code",
			 is_same);
}

json_t *summary_of(const struct run *run, const struct ranking *ranking)
{
	json_t *summary = json_object(),
	       *baseline = json_deep_copy(run_record(run, "baseline")) ?: json_object();
	const json_t *search = run_record(run, "search");
	const json_t *second = run_record(run, PHASE_SECOND_BASELINE);
	s64 measured = search ? json_get_integer(search, "measured") : (s64)ranking->by_cost.count;

	copy_members(summary, run_record(run, "header"),
		     (const char *const[]){ "function", "entry", NULL });
	copy_members(summary, run_record(run, "calibration"),
		     (const char *const[]){ "backend", "unit", "calls", "warmup", NULL });
	copy_members(summary, run_record(run, "space"),
		     (const char *const[]){ "schedules", "exact", NULL });
	json_object_set_new(baseline, "cost", json_figure(ranking->baseline.cost));
	/* A sample is stored only once its schedule has been verified. */
	json_object_update_new(
		summary,
		json_pack("{sIsIsIsIsbsososososo sb}", "measured", (json_int_t)measured, "verified",
			  (json_int_t)measured, "samples", (json_int_t)ranking->samples,
			  "disturbed", (json_int_t)(ranking->samples - ranking->undisturbed),
			  "complete",
			  json_is_true(json_object_get(run_record(run, "end"), "complete")),
			  "seconds", json_figure(run->seconds), "seconds_in_kernel",
			  json_figure(run->seconds_in_kernel), "baseline", baseline, "best",
			  describe_best(run, ranking), "worst",
			  describe_schedule(run, ranking, ranking->by_cost.count - 1), "improved",
			  json_is_true(json_object_get(run_record(run, "verdict"), "improved"))));
	if (second)
		json_object_set_new(summary, "second_baseline",
				    describe_second_baseline(second, ranking));
	if (search)
		json_object_set(summary, "search", (json_t *)search);
	return summary;
}
