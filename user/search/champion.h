/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The best variant that a tuning has found, the challenges to it, and its record in the log. */
#ifndef ORDO_SEARCH_CHAMPION_H
#define ORDO_SEARCH_CHAMPION_H

#include "base/progress.h"
#include "search/arena.h"
#include "search/variation.h"

#define FORMER_CHAMPIONS 7

struct titleholder {
	struct variation variation;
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
	json_t *history; /* NULL for one that is on trial, and leaves no record */
	double started, deadline, last_logged;
	struct progress progress;
	/* If set, is called after each challenge that could be measured. */
	int (*after_challenge)(void *context);
	void *context;
};

/* Starts from the space's rank 0, or from where `previous` (which may be NULL) left off. */
void champion_init(struct champion *champion, struct study *study, const struct run *previous,
		   const char *strategy, double deadline);
/* Starts from a variation, which it takes over, for a search on the side. */
void champion_init_trial(struct champion *trial, const struct champion *champion,
			 struct variation variation);
void champion_free(struct champion *champion);

/*
 * Measures another arrangement of the reigning one's instructions against it, at length, and gives
 * the ratio of their costs. It must pass the static check. Below 1, a copy of it takes over.
 */
int champion_challenge(struct champion *champion, const struct function *function, u32 placement,
		       double *ratio);
/* The same for other instructions, which take over only below `limit`. It takes over `variation`.
 */
int champion_challenge_rewritten(struct champion *champion, struct variation variation,
				 u32 placement, double limit, double *ratio);
/* Logs the search so far, so that it can be resumed. */
int champion_log(struct champion *champion);

static inline struct variant champion_variant(const struct champion *champion)
{
	return study_place(champion->study, &champion->reigning.code, champion->reigning.placement);
}

#endif
