/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Successive halving: all are sampled, and the slower half drops out, until one is left. */
#ifndef ORDO_SEARCH_RACE_H
#define ORDO_SEARCH_RACE_H

#include "search/study.h"

/* About as many samples as a race of many takes for each, all stages together. */
#define RACE_SAMPLES_EACH 4

struct race {
	/* Its phase, count, entrant_at with its context, caller and observer; gets the failure. */
	struct experiment experiment;
	double stage_samples; /* that each stage shares out, though each entrant gets one */
	double deadline;      /* or 0 */

	size_t winner;
	u64 measured; /* the entrants that ran */
};

/* One that is slower than the baseline on a shared core gives way to one that is not. */
int race_run(struct study *study, struct race *race);
/* Races a few versions in about `seconds`, under every caller. The first wins if none can run. */
int race_finalists(struct study *study, const struct version *const *finalists, size_t count,
		   double seconds, size_t *winner);

#endif
