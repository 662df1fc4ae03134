/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring every selected schedule. */
#ifndef ORDO_SEARCH_EXPLORATION_H
#define ORDO_SEARCH_EXPLORATION_H

#include "base/progress.h"
#include "search/catalogue.h"

/* In one run, so in one shard. */
#define EXPLORE_MAX_SCHEDULES 10000000
#define EXPLORE_MAX_SAMPLES 10000000

struct exploration {
	struct study *study;
	struct catalogue catalogue;
	struct stopping_rule rule;
	struct tally *tallies; /* by schedule */
	u64 taken, kept;
	u64 taken_before; /* by earlier sittings */
	struct progress progress;
	u32 job, jobs; /* this process measures every `jobs`th schedule from `job` on */
};

/* Reports a selection that is too large, with what to do instead. */
int exploration_check_size(const struct selection *selection);
/* The length of the timed calls that suits a selection, or 0 for the usual. */
double exploration_sample_seconds(const struct selection *selection);

/*
 * Logs the plan and the schedules, and counts what a resumed run has. `samples` is for each; 0
 * keeps that run's, or lets the size of the space decide. Call exploration_free even if it fails.
 */
int exploration_begin(struct exploration *exploration, struct study *study,
		      const struct selection *selection, u32 samples);
/* Takes what one of several jobs lacks. Stops early on Ctrl-C. */
int exploration_measure(struct exploration *exploration, u32 job, u32 jobs);
/* Shows the progress of samples that another process took. */
void exploration_note(struct exploration *exploration, const struct samples *samples);
/* Races the best in the log so far, and confirms the winner. */
int exploration_conclude(struct exploration *exploration, const char *folder);
void exploration_free(struct exploration *exploration);

#endif
