/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The best version that a search has found, and the challenges to it. */
#ifndef ORDO_SEARCH_INCUMBENT_H
#define ORDO_SEARCH_INCUMBENT_H

#include "search/study.h"

/* Those before it that are kept. One of them may have lost by luck. */
#define FORMER_INCUMBENTS 7

struct incumbent {
	struct study *study;
	struct version version;
	VEC(struct version) former; /* the latest last */
	double challenge_seconds;
	u64 measured;	   /* versions so far */
	double gain;	   /* over the baseline, as last measured */
	double quiet_gain; /* the same on a quiet core, or NaN */

	/* If set, is called after each challenge that could be measured. */
	int (*after_challenge)(void *context);
	void *context;
};

/* Takes over the version. */
struct incumbent incumbent_make(struct study *study, struct version version,
				double challenge_seconds);
void incumbent_free(struct incumbent *incumbent);

/*
 * Measures another arrangement of its instructions against it, at length, and gives the ratio of
 * their costs. That must pass the static check. Below 1, a copy of it takes over.
 */
int incumbent_challenge(struct incumbent *incumbent, const struct function *function, u32 placement,
			double *ratio);
/* The same for a version that its caller has checked, which it takes over. */
int incumbent_challenge_version(struct incumbent *incumbent, struct version challenger,
				double *ratio);

#endif
