/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Problems whose candidates are sequences of symbols, and a strategy that only they can use. */
#ifndef ORDO_SEARCH_MARKOV_H
#define ORDO_SEARCH_MARKOV_H

#include "search/strategy.h"

#define SEQUENCE_MAX 40

struct sequence {
	u8 count;
	u8 at[SEQUENCE_MAX];
};

/* Its candidates are struct sequence. */
struct sequence_problem {
	struct problem problem;
	size_t symbols; /* at most 255 */
};

/* Takes the `problem` of a sequence_problem. */
extern const struct strategy strategy_markov;

#endif
