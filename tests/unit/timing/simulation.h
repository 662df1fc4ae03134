/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A machine with known costs, as an instrument and as a testbed. While one exists, seconds_now is
 * its clock, so budgets pass in no time and a seed decides everything.
 */
#ifndef ORDO_TESTS_UNIT_TIMING_SIMULATION_H
#define ORDO_TESTS_UNIT_TIMING_SIMULATION_H

#include "base/random.h"
#include "exec/testbed.h"

#define SIMULATED_SAMPLE_SECONDS 200e-6

struct circumstances {
	double seconds;
	bool is_shared, is_confirming;
	u32 caller;
};

struct simulation {
	struct instrument instrument;
	struct testbed testbed;
	struct calibration calibration;
	struct random random;
	double seconds;
	u32 layout; /* 0 outside a testbed */
	VEC(struct reading) queued;

	/* Set by the test. All but the first are optional. */
	double (*cost)(const struct version *version, struct circumstances now); /* in cycles */
	bool (*is_shared)(double seconds);
	double noise;	      /* the relative deviation of a sample */
	double layout_spread; /* and of each version's cost from one layout to the next */
	double drift;	      /* how far the frequency wanders, relatively */
	double interrupted;   /* the share of samples */
};

/* The next, which `simulation_end` frees. */
struct simulation *simulation_begin(u64 seed);
void simulation_end(struct simulation *simulation);

#endif
