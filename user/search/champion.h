/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The best variant that a tuning has found, the challenges to it, and its record in the log. */
#ifndef ORDO_SEARCH_CHAMPION_H
#define ORDO_SEARCH_CHAMPION_H

#include "base/progress.h"
#include "search/arena.h"

#define FORMER_CHAMPIONS 7

struct titleholder {
	struct function *function;
	struct code code;
	u32 placement;
};

struct champion {
	struct study *study;
	struct arena arena;
	struct titleholder reigning;
	/* The latest of those before it. One of them may have lost by luck. */
	VEC(struct titleholder) former;
	double gain; /* over the baseline, as last measured */

	const char *strategy;
	json_t *history;
	double started, deadline, last_logged;
	struct progress progress;
};

/* Starts from the space's rank 0, or from where `previous` (which may be NULL) left off. */
void champion_init(struct champion *champion, struct study *study, const struct run *previous,
		   const char *strategy, double deadline);
void champion_free(struct champion *champion);

/*
 * Measures a variant at length against the reigning one, and gives the ratio of their costs. If
 * that is below 1, and the variant passes the static check, a copy of it takes over.
 */
int champion_challenge(struct champion *champion, const struct function *function, u32 placement,
		       double *ratio);
/* Logs the search so far, so that it can be resumed. */
int champion_log(struct champion *champion);

#endif
