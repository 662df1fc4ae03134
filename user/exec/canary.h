/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells from the canary's readings which samples were taken while the core was slow. */
#ifndef ORDO_EXEC_CANARY_H
#define ORDO_EXEC_CANARY_H

#include "exec/harness.h"

struct canary_reading {
	u64 before, after; /* ticks, on each side of a sample */
	bool is_slow;	   /* the verdict */
};

/* Judges a batch's readings, given in the order they were taken, and updates the floor. */
void canary_judge(struct calibration *calibration, struct canary_reading *readings, size_t count);

#endif
