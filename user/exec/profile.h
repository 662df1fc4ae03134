/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where in the function the time goes, found by interrupting it with a timer. */
#ifndef ORDO_EXEC_PROFILE_H
#define ORDO_EXEC_PROFILE_H

#include "exec/harness.h"

/*
 * Fills a share for each block of the workload's function. They add up to 1, or are all 0 if the
 * function was hardly ever found running. No version may have been queued on the harness yet.
 */
void profile_blocks(struct harness *harness, double *shares);

#endif
