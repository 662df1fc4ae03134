/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which loops and branches a search starts with. Moves are tried where the time goes, one on top of
 * the other, and one stays if it measures faster and is proved.
 */
#ifndef ORDO_SEARCH_SHAPE_CHOICE_H
#define ORDO_SEARCH_SHAPE_CHOICE_H

#include "search/variant.h"

struct shape_try {
	const struct variant *parent;
	struct reshaping move;
};

struct shape_step {
	const struct variant *variant;
	double ratio; /* of its cost to its parent's, as they were when it was chosen */
};

struct shape_choice {
	bool loops, branches;	 /* the kinds of move that it may make */
	struct trial *best;	 /* or NULL until it has begun */
	struct trial *runner_up; /* or NULL: one move on from the best, and about as fast */
	VEC(struct shape_try) tried;
	VEC(struct shape_step) steps;
	u64 applicable[RESHAPE_KIND_COUNT];
};

/* Takes its share of a search's `seconds`, and goes on from where it was unless `base` is new. */
int shapes_choose(struct shape_choice *choice, struct variants *variants,
		  const struct workshop *workshop, const struct variant *base, double seconds);
/* What a variant's last move was measured to gain, or 0. */
double shapes_gain_of(const struct shape_choice *choice, const struct variant *variant);
/* Accepts all zeros. */
void shape_choice_free(struct shape_choice *choice);

#endif
