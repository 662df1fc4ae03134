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

struct hot_function {
	const struct object *object;
	u32 symbol;
	double share; /* of the time in the program's own code */
};

struct hot_functions {
	struct hot_function *at;
	size_t count, room;
};

/* Likewise adds each function of the program that was found running, the hottest first. */
void profile_functions(struct harness *harness, struct hot_functions *functions);

#endif
