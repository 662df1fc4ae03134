/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `tune` does once its input is loaded, for other commands that go on to tune. */
#ifndef ORDO_CLI_TUNING_H
#define ORDO_CLI_TUNING_H

#include "cli/measuring.h"

extern const struct option_group tune_group;

/* Sets the defaults in which tuning differs from exploring. Call it before loading the input. */
void tuning_set_defaults(struct invocation *invocation);
/*
 * Opens the study, tunes until `deadline`, closes it, and writes best.s and best.o. `compiled_with`
 * says how the operands became the program, or is NULL if they cannot be compiled again.
 */
int tuning_run(const struct invocation *invocation, struct measuring *measuring,
	       const struct compile_options *compiled_with, double deadline);
int tuning_print_run(const struct invocation *invocation, const char *folder);
/* The end of --budget. */
double tuning_deadline(const struct invocation *invocation);

#endif
