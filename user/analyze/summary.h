/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run found. Every command that reports on a run derives it here, from the log alone. */
#ifndef ORDO_ANALYZE_SUMMARY_H
#define ORDO_ANALYZE_SUMMARY_H

#include "run/run.h"

/* The phase and the record of LLVM's code without post-RA scheduling, and its subject there. */
#define PHASE_SECOND_BASELINE "second_baseline"
#define SUBJECT_SECOND_BASELINE 0

struct ranking {
	struct estimate baseline;
	struct estimate *schedules; /* by number; without samples if it was not measured */
	VEC(u32) by_cost;	    /* the measured ones, fastest first */
	u64 samples, undisturbed;
};

/* Call ranking_free even if it fails. */
int ranking_of(const struct run *run, struct ranking *ranking);
void ranking_free(struct ranking *ranking);

/* The keys that explore, tune and analyze have in common. */
json_t *summary_of(const struct run *run, const struct ranking *ranking);

#endif
