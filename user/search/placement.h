/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one search for where in a cache line a function runs best. */
#ifndef ORDO_SEARCH_PLACEMENT_H
#define ORDO_SEARCH_PLACEMENT_H

#include "timing/sampler.h"

#define MOST_PLACEMENTS 5

struct placements {
	struct version at[MOST_PLACEMENTS]; /* once ranked, the best first */
	double costs[MOST_PLACEMENTS];
	size_t count;
	bool is_doubtful; /* the core was not quiet when they were ranked */
};

/*
 * Copies the function to each place that a linker can give it, and to the one that starts the hot
 * block's cache line: schedules run there, and must not get the credit for that.
 */
void placements_list(struct placements *placements, const struct function *function, u32 hot_block);
/*
 * Takes about `seconds`. The experiment has its phase and what to do on failure, and gets the
 * failure. A NULL instrument is the sampler's own.
 */
int placements_rank(struct placements *placements, struct sampler *sampler,
		    struct instrument *instrument, double seconds, struct experiment *experiment);
/* Puts one first, if it is among them. */
void placements_prefer(struct placements *placements, u32 placement);
void placements_free(struct placements *placements);

#endif
