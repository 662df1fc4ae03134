/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a search may do, and for how long. */
#ifndef ORDO_SEARCH_TUNE_OPTIONS_H
#define ORDO_SEARCH_TUNE_OPTIONS_H

#include "search/strategy.h"
#include "target/operation.h"

struct tune_options {
	double deadline; /* on the clock of seconds_now; the confirmation is over by then */
	/* NULL races a small space whole, and anneals a large one. */
	const struct strategy *strategy;
	bool renames;
	bool orders, pipelines, peepholes; /* the kinds of move */
	bool synthesises, loops, branches;
	bool pads;		 /* no-ops hold the layout still under peepholes */
	feature_set features;	 /* that the compiler was allowed */
	bool keeps_to_selection; /* the user chose the blocks */
	const double *shares;	 /* of the time, by the input's blocks; may be all 0 */
	/* The function as other schedulers compiled it, for starting points. */
	struct function *const *models;
	size_t model_count;
};

static inline bool tune_changes_instructions(const struct tune_options *options)
{
	return options->pipelines || options->peepholes || options->synthesises || options->loops ||
	       options->branches;
}

#endif
