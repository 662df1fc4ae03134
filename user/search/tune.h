/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the fastest schedule within a budget, and deciding whether it is a gain. */
#ifndef ORDO_SEARCH_TUNE_H
#define ORDO_SEARCH_TUNE_H

#include "search/strategy.h"
#include "search/study.h"
#include "target/operation.h"

struct tune_options {
	double deadline; /* on the clock of seconds_now; the confirmation is over by then */
	/* NULL races a small space whole, and anneals a large one. */
	const struct strategy *strategy;
	bool renames;
	bool orders, pipelines, peepholes; /* the kinds of move */
	bool pads;			   /* no-ops hold the layout still under peepholes */
	feature_set features;		   /* that the compiler was allowed */
	bool keeps_to_selection;	   /* the user chose the blocks */
	const double *shares;		   /* of the time, by the input's blocks; may be all 0 */
	/* The function as other schedulers compiled it, for starting points. */
	struct function *const *models;
	size_t model_count;
};

/* Ends with a verdict and a winner in the log, after Ctrl-C too. */
int tune(struct study *study, const struct tune_options *options);

#endif
