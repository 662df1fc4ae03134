/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring a few variants against each other, interleaved in shuffled rounds. */
#ifndef ORDO_SEARCH_RACE_H
#define ORDO_SEARCH_RACE_H

#include "search/study.h"

#define RACE_FEWEST_SAMPLES 5
/* With retakes, sampling takes at most this many times as long as planned. */
#define RACE_OVERRUN 2

struct runner {
	const struct function *function; /* for messages; NULL is the baseline */
	const struct code *code;
	u32 placement;
	u32 number; /* in the order of entering */
	VEC(struct sample) samples;
	struct estimate estimate;
};

/* Set the first three, and leave the rest zero. */
struct race {
	struct study *study;
	struct harness *harness;
	const char *phase; /* under which the samples are logged, or NULL */
	VEC(struct runner) runners;
	u32 entered;
};

/* Borrows the function and the code. */
void race_enter(struct race *race, const struct function *function, const struct code *code,
		u32 placement);
/* The samples for each runner that fit in `seconds`, but enough to mean something. */
u32 race_affordable(const struct race *race, double seconds);
/* Goes on until each runner has `count` undisturbed samples, or the retakes run out. */
int race_sample(struct race *race, u32 count);
/* Sorts the runners, fastest first, and drops all but `count`. */
void race_keep_best(struct race *race, size_t count);
/* Halves the field again and again within about `seconds`, and leaves one runner. */
int race_to_the_end(struct race *race, double seconds);
/* The undisturbed samples of the runner that has the fewest. */
u32 race_fewest_undisturbed(const struct race *race);
void race_free(struct race *race);

#endif
