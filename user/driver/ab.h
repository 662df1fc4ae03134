/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two commands, run by turns and compared by their time and their output. */
#ifndef ORDO_DRIVER_AB_H
#define ORDO_DRIVER_AB_H

#include "base/process.h"
#include "timing/estimate.h"

/* Fewer pairs of runs give no useful interval. */
#define AB_LEAST_RUNS 3
#define AB_MOST_RUNS 100000

struct ab_options {
	const char *commands[2]; /* the old one, then the new */
	double budget, timeout;
	u64 runs; /* of each; 0 leaves it to the budget */
};

struct ab_result {
	u64 runs;
	double seconds[2];
	struct interval gain;
	bool has_same_output;
	bool output_varies; /* between runs of the old command */
};

/* Any two things that can be run by turns. */
struct ab_turns {
	/* Runs the old one for a side of 0. The caller frees what it printed. */
	int (*run)(void *context, int side, struct process_result *result);
	void *context;
	double budget;
	u64 runs; /* of each; 0 leaves it to the budget */
};

int ab_take_turns(const struct ab_turns *turns, struct ab_result *result);
int ab_compare(const struct ab_options *options, struct ab_result *result);

#endif
