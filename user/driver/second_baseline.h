/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The second baseline: what LLVM makes of the input without post-RA scheduling. */
#ifndef ORDO_DRIVER_SECOND_BASELINE_H
#define ORDO_DRIVER_SECOND_BASELINE_H

#include "driver/session.h"

/*
 * Compiles the function again, measures that in turns with the baseline, and logs samples and a
 * record. It takes at least `samples` of each; 0 lets their length decide. It does nothing for code
 * that LLVM did not generate in this session, for a run that has one, or after Ctrl-C.
 */
int second_baseline_measure(struct session *session, u32 samples);

#endif
