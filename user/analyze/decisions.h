/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which "A before B" decisions the cost depends on: a linear model that grows a decision at a time.
 * Half of the schedules choose and fit each, and it stays only if it also predicts the other half.
 */
#ifndef ORDO_ANALYZE_DECISIONS_H
#define ORDO_ANALYZE_DECISIONS_H

#include "analyze/profile.h"

#define MOST_DECISIONS 6

struct decision {
	u32 early, late;	 /* instructions, the cheaper way round */
	double saving;		 /* of cost, with the model's other decisions unchanged */
	double fitted, held_out; /* the share of each half's variance that it adds to the model's */
	double log10_p;		 /* on the half held out */
};

struct decisions {
	struct decision at[MOST_DECISIONS];
	size_t count;
	size_t fitted_on, held_out; /* schedules */
};

struct decisions decisions_find(const struct profile *profile);

#endif
