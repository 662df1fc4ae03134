/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring every selected schedule, in shuffled rounds. */
#ifndef ORDO_SEARCH_EXPLORE_H
#define ORDO_SEARCH_EXPLORE_H

#include "sched/selection.h"
#include "search/study.h"

/* In one run, so in one shard. */
#define EXPLORE_MAX_SCHEDULES 10000000

/* Reports a selection that is too large, with what to do instead. */
int explore_check_size(const struct selection *selection);
/* `samples` is for each schedule; 0 lets the size of the space decide. Stops early on Ctrl-C. */
int explore(struct study *study, const struct selection *selection, u32 samples);

#endif
