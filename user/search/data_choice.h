/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether one input may stand for all. It may not if the branch predictor learns it, or if the
 * kernel changes it so that later calls cost something else. Both are found by timing.
 */
#ifndef ORDO_SEARCH_DATA_CHOICE_H
#define ORDO_SEARCH_DATA_CHOICE_H

#include "base/words.h"
#include "exec/harness.h"

enum data_mode {
	DATA_AUTO,
	DATA_FIXED,
	DATA_FRESH,
};

struct data_choice {
	enum data_mode mode; /* that was asked for */
	bool has_rivals;     /* other builds or shapes will be timed, which may branch where this
				selects */
	bool changes_input;
	bool was_tried; /* other inputs were timed, and cost the same */
};

/*
 * Opens a harness, as harness_open does, on data that fits the kernel. The workload comes with one
 * fixed input, and may leave with a rotation.
 */
int data_choose(struct workload *workload, const struct harness_options *options,
		struct data_choice *choice, struct harness **harness);
/* Finds how much each window of a rotation costs, so that samples of different ones compare. */
void data_weigh(struct workload *workload, struct harness *harness);
/* A phrase for the data that was timed, which the caller frees. Adds any doubt to `caveats`. */
char *data_describe(const struct workload *workload, const struct calibration *calibration,
		    const struct data_choice *choice, struct words *caveats);

#endif
