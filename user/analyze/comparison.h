/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs of one kernel, with their schedules matched by hash. */
#ifndef ORDO_ANALYZE_COMPARISON_H
#define ORDO_ANALYZE_COMPARISON_H

#include "analyze/profile.h"

#define MOST_RUNS 64

struct comparison {
	VEC(const struct profile *) runs;
	/* For each schedule that all have measured, its number in each. Fastest in the first first.
	 */
	VEC(u32) numbers;
	size_t matched;
};

/*
 * Adds a run to a comparison, which starts as all zeros, and borrows it. If that would leave no
 * schedule that all have measured, nothing changes and the result is false.
 */
bool comparison_add(struct comparison *comparison, const struct profile *run);
void comparison_free(struct comparison *comparison);

static inline u32 comparison_number(const struct comparison *comparison, size_t match, size_t run)
{
	return comparison->numbers.at[match * comparison->runs.count + run];
}

static inline double comparison_cost(const struct comparison *comparison, size_t match, size_t run)
{
	return profile_cost(comparison->runs.at[run], comparison_number(comparison, match, run));
}

/* What `ordo compare` says. docs/analysis.md defines each key. */
json_t *comparison_to_json(const struct comparison *comparison);

#endif
