/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the clock's rate, the stub's own cost, and the size of a sample. */
#ifndef ORDO_EXEC_CALIBRATE_H
#define ORDO_EXEC_CALIBRATE_H

#include "exec/instrument.h"
#include "exec/runner.h"

/* Long enough to drown the clock's steps, and short enough to fall between interrupts. */
#define SAMPLE_SECONDS 20e-6
/* A call this long needs no warm-up, and is more than a branch predictor can learn. */
#define LONG_CALL_SECONDS 1e-3

/* What is not calibrated. */
struct sample_size {
	u64 calls;	/* or 0 */
	s64 warmup;	/* or negative */
	double seconds; /* of the timed calls, or 0 for the usual */
};

/* Uses the untouched function, whose single call took `first_ticks`. */
int calibrate(struct runner *runner, struct sample_size size, double first_ticks,
	      struct calibration *calibration, struct fault *fault);

#endif
