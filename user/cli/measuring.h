/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that run a kernel share. */
#ifndef ORDO_CLI_MEASURING_H
#define ORDO_CLI_MEASURING_H

#include "cli/input.h"
#include "search/study.h"

extern const struct option_group measure_group;

#define RUN_OPTION                                                                    \
	{                                                                             \
		"output", OPTION_TEXT, "RUN", "the folder for the run", .letter = 'o' \
	}
#define FORCE_OPTION                                                              \
	{                                                                         \
		"force", OPTION_FLAG, NULL, "replace a run that is already there" \
	}

/* The kernel of --neighbour. */
struct competitor {
	struct program program;
	struct function *function;
	struct workload workload;
	struct neighbour *neighbour;
};

struct measuring {
	struct input input;
	struct workload workload;
	struct study study;
	struct competitor competitor;
};

/*
 * Loads the input, fills what a study borrows and starts any neighbour. Call measuring_free even if
 * it fails.
 */
int measuring_load(struct invocation *invocation, struct measuring *measuring);
/* Opens the study in the folder of -o. From here on, Ctrl-C only asks to stop. */
int measuring_open(const struct invocation *invocation, struct measuring *measuring);
void measuring_free(struct measuring *measuring);

struct workload_options measuring_workload_options(const struct invocation *invocation,
						   const char *entry);
int measuring_harness_options(const struct invocation *invocation, struct harness_options *options);
/* Prints a run's summary, as JSON if --json was given. */
int measuring_print_run(const struct invocation *invocation, const char *folder);

#endif
