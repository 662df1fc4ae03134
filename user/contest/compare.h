/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two builds of one program did the same. */
#ifndef ORDO_CONTEST_COMPARE_H
#define ORDO_CONTEST_COMPARE_H

#include "base/words.h"
#include "contest/state.h"

/*
 * Memory has no types, and two floats that differ can pass for one double that hardly does. So a
 * tolerance holds only for the result and for the regions named here.
 */
struct tolerance {
	double relative; /* 0 asks for identical bits */
	struct words floats, doubles;
};

/* Adds the float and double variables that a module's text defines. */
void tolerance_learn(struct tolerance *tolerance, const char *ir);
void tolerance_free(struct tolerance *tolerance);

/*
 * Appends the first difference, if there is one, to `why`. Static variables that the baseline
 * changes and that the other build does not have in that shape are added to `unchecked`.
 */
bool states_agree(const struct state *baseline, const struct state *other,
		  const struct tolerance *tolerance, struct buffer *why, struct words *unchecked);

#endif
