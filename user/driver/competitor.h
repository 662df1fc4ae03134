/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --neighbour: a second kernel, built and kept running beside the measured one. */
#ifndef ORDO_DRIVER_COMPETITOR_H
#define ORDO_DRIVER_COMPETITOR_H

#include "exec/neighbour.h"
#include "timing/sampler.h"
#include "toolchain/compile.h"

struct competitor_options {
	const char *path; /* NULL for none */
	s64 core;	  /* negative for the measured core's sibling */
};

struct competitor {
	struct program program;
	struct function *function;
	struct workload workload;
	struct neighbour *neighbour; /* NULL if there is none */
};

/* `measured` has the other kernel's core. Call competitor_stop even if it fails. */
int competitor_start(struct competitor *competitor, const struct competitor_options *options,
		     struct compile_options compile, struct backend_options measured, u64 seed);
/* Ends an experiment once the neighbour has ended. */
struct observer competitor_observer(struct competitor *competitor);
void competitor_stop(struct competitor *competitor);

#endif
