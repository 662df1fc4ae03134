/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second kernel that runs without pause on another CPU, to compete with the measured one. */
#ifndef ORDO_EXEC_NEIGHBOUR_H
#define ORDO_EXEC_NEIGHBOUR_H

#include "exec/harness.h"

struct neighbour;

/* Returns once it is running. The workload must outlive it. */
int neighbour_start(const struct workload *workload, const struct backend_options *options,
		    struct neighbour **result);
void neighbour_stop(struct neighbour *neighbour);
/* Fails if it has ended, since samples taken without it would pass for samples taken beside it. */
int neighbour_check(const struct neighbour *neighbour);

#endif
