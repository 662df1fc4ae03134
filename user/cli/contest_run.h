/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A contest's result in a run: a new one that holds the winner, or one that was explored before. */
#ifndef ORDO_CLI_CONTEST_RUN_H
#define ORDO_CLI_CONTEST_RUN_H

#include "cli/measuring.h"
#include "search/contest.h"

/* Makes the options with which a run was taken the invocation's defaults. */
int contest_run_inherit(struct invocation *invocation, const struct run *run);
/* Refuses a run whose baseline is not the contest's, or that comes from another kind of CPU. */
int contest_run_check(const struct invocation *invocation, const struct contest *contest,
		      const struct run *run);
/* Writes the run of -o, and with --tune goes on until `deadline`. The winner loses its program. */
int contest_run_create(struct invocation *invocation, struct contender *winner,
		       const struct contest *contest, double deadline);
/* Relates the record to a run whose baseline cost `baseline_cost` in the contest, and adds it. */
int contest_run_add(const char *folder, json_t *record, double baseline_cost);

#endif
