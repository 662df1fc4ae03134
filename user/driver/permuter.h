/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SchedulePermuter's job, done by ordo's own commands so that a user can see and repeat them. */
#ifndef ORDO_DRIVER_PERMUTER_H
#define ORDO_DRIVER_PERMUTER_H

#include "analyze/profile.h"

struct permuter_job {
	const char *ir_file, *folder;
	struct words function_options; /* for both `show` and `explore` */
	struct words measuring_options;
	bool shows_blocks, prints_commands;
	/* Runs one command. The words start with its name and end with NULL. */
	int (*run_command)(char **words);
};

/* Explores into a run inside the job's folder, and opens that. Call profile_close even if it fails.
 */
int permuter_measure(const struct permuter_job *job, struct profile *profile);

#endif
