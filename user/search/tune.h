/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the fastest version within a budget, and deciding whether it is a gain. */
#ifndef ORDO_SEARCH_TUNE_H
#define ORDO_SEARCH_TUNE_H

#include "search/study.h"
#include "search/tune_options.h"

#define MOST_TUNE_STARTS 8

/* Ends with a verdict and a winner in the log, after Ctrl-C too. */
int tune(struct study *study, const struct tune_options *options);

/* The same from several builds of the function, each with a study and an image of its own. */
struct tune_start {
	struct study *study;
	struct instrument *instrument; /* of its sampler; NULL for the baseline itself */
	struct tune_options options;   /* the first start's deadline is for all */
	const char *against;	       /* what its winner is proved against; NULL is the input */
	double first_ratio;	       /* of its cost to the baseline's */

	double ratio;	/* the same for its best, after its last round among others */
	double seconds; /* for which it was searched */
};

struct tuning;

/* `study` has the baseline and the log. It borrows the starts, of which the fastest comes first. */
struct tuning *tuning_create(struct study *study, struct tune_start *starts, size_t count);
/* Searches them in rounds, after each of which the slower half drops out, until one is left. */
int tuning_choose(struct tuning *tuning, size_t *chosen);
/* Gives that one the rest of the time, and confirms its best against the baseline. */
int tuning_finish(struct tuning *tuning);
/* Accepts NULL. */
void tuning_free(struct tuning *tuning);

#endif
