/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the fastest schedule within a budget, and deciding whether it is a gain. */
#ifndef ORDO_SEARCH_TUNE_H
#define ORDO_SEARCH_TUNE_H

#include "search/strategy.h"
#include "search/study.h"

struct tune_options {
	double deadline; /* on the clock of seconds_now; the confirmation is over by then */
	const struct strategy
		*strategy; /* NULL races a small space whole, and anneals a large one */
	bool renames;
	bool orders, pipelines, peepholes; /* the kinds of move */
	bool pads;			   /* no-ops hold the layout still under peepholes */
	const struct run *previous;	   /* that is being resumed, or NULL */
	/* The function as other schedulers compiled it, for starting points. */
	struct function *const *models;
	size_t model_count;
};

/* Ends with a verdict and a winner in the log, after Ctrl-C too. */
int tune(struct study *study, const struct tune_options *options);

#endif
