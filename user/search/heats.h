/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Racing enumerated schedules: all run once, and the slower half drops out after each heat. */
#ifndef ORDO_SEARCH_HEATS_H
#define ORDO_SEARCH_HEATS_H

#include "sched/selection.h"
#include "search/study.h"

/* Samples that a race takes for each schedule, all heats together. */
#define HEATS_SAMPLES_PER_SCHEDULE 4

/*
 * Logs the schedules unless `are_logged`, races them until `deadline` at the latest, and fills
 * `winner`. `measured` counts the schedules that ran.
 */
int heats_run(struct study *study, const struct selection *selection, bool are_logged,
	      double deadline, u16 *winner, u64 *measured);

#endif
