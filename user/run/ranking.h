/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The costs of a run's baseline and of its enumerated schedules. */
#ifndef ORDO_RUN_RANKING_H
#define ORDO_RUN_RANKING_H

#include "run/run.h"

struct ranking {
	struct estimate baseline;
	struct estimate *schedules; /* by number; without samples if it was not measured */
	VEC(u32) by_cost;	    /* the measured ones, fastest first */
	u64 samples, undisturbed;
};

/* Call ranking_free even if it fails. */
int ranking_of(const struct run *run, struct ranking *ranking);
void ranking_free(struct ranking *ranking);

#endif
