/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring every selected schedule, in shuffled rounds. */
#ifndef ORDO_SEARCH_EXPLORE_H
#define ORDO_SEARCH_EXPLORE_H

#include "sched/selection.h"
#include "search/cores.h"
#include "search/study.h"

/* In one run, so in one shard. */
#define EXPLORE_MAX_SCHEDULES 10000000
#define EXPLORE_MAX_SAMPLES 10000000

struct explore_options {
	u32 samples;	      /* 0 keeps the previous run's, or lets the size of the space decide */
	struct run *previous; /* to go on with, as study_resume gives it; taken over. Can be NULL */
	const struct cores *cores; /* two or more, for a job on each; NULL for the study's own */
};

/* Reports a selection that is too large, with what to do instead. */
int explore_check_size(const struct selection *selection);
/* `samples` is for each schedule; 0 lets the size of the space decide. Stops early on Ctrl-C. */
int explore(struct study *study, const struct selection *selection, u32 samples);
int explore_with(struct study *study, const struct selection *selection,
		 const struct explore_options *options);

#endif
