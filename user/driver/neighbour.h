/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second kernel that runs without pause on another CPU, to compete with the measured one. */
#ifndef ORDO_DRIVER_NEIGHBOUR_H
#define ORDO_DRIVER_NEIGHBOUR_H

#include "exec/harness.h"
#include "timing/sampler.h"
#include "toolchain/compile.h"

struct neighbour_options {
	const char *path; /* NULL for none */
	s64 core;	  /* negative for the measured core's sibling */
};

struct neighbour;

/*
 * Returns once it is running, or leaves `result` alone if there is to be none. `measured` has the
 * other kernel's core. Call neighbour_stop even if it fails.
 */
int neighbour_start(const struct neighbour_options *options, struct compile_options compile,
		    struct backend_options measured, u64 seed, struct neighbour **result);
/* Stops an experiment once it has ended, or later samples would pass for ones taken beside it. */
struct observer neighbour_observer(struct neighbour *neighbour);
void neighbour_stop(struct neighbour *neighbour);

#endif
