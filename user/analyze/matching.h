/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs of one kernel, with their schedules matched by hash. */
#ifndef ORDO_ANALYZE_MATCHING_H
#define ORDO_ANALYZE_MATCHING_H

#include "analyze/profile.h"

#define MOST_RUNS 64

struct matching {
	VEC(const struct profile *) runs;
	/* For each schedule that all have measured, its number in each; by its cost in the first.
	 */
	VEC(u32) numbers;
	size_t matched;
};

/*
 * Adds a run to a matching, which starts as all zeros, and borrows it. If that would leave nothing
 * to compare, neither schedules nor searches of one baseline, nothing changes and this is false.
 */
bool matching_add(struct matching *matching, const struct profile *run);
void matching_free(struct matching *matching);

static inline u32 matching_number(const struct matching *matching, size_t match, size_t run)
{
	return matching->numbers.at[match * matching->runs.count + run];
}

static inline double matching_cost(const struct matching *matching, size_t match, size_t run)
{
	return profile_cost(matching->runs.at[run], matching_number(matching, match, run));
}

#endif
