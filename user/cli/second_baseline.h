/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The second baseline: what LLVM makes of the input without post-RA scheduling. */
#ifndef ORDO_CLI_SECOND_BASELINE_H
#define ORDO_CLI_SECOND_BASELINE_H

#include "analyze/summary.h"
#include "cli/measuring.h"

/*
 * Call it with the study open. It compiles the function again, measures that in turns with the
 * baseline, and logs samples and a record under PHASE_SECOND_BASELINE. It takes at least `samples`
 * of each; 0 lets their length decide. It does nothing for code that LLVM did not generate in this
 * invocation, or once a stop has been requested.
 */
int second_baseline_measure(const struct invocation *invocation, struct measuring *measuring,
			    u32 samples);

#endif
