/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that the commands which run a kernel share. */
#ifndef ORDO_CLI_MEASURING_H
#define ORDO_CLI_MEASURING_H

#include "cli/input.h"
#include "driver/tune.h"

extern const struct option_group measure_group, tune_group;

#define BACKEND_OPTION                                          \
	{                                                       \
		"backend", OPTION_CHOICE, "auto|kmod|perf|tsc", \
			"auto takes the quietest that works"    \
	}
#define CORE_OPTION                                                                                \
	{                                                                                          \
		"core", OPTION_NUMBER, "N", "the CPU to measure on (default: a free one)", 0, 8191 \
	}
#define INTERRUPTS_OPTION                                          \
	{                                                          \
		"interrupts", OPTION_CHOICE, "masked|abort",       \
			"how the module keeps them out of samples" \
	}
#define EVENTS_OPTION                                                                        \
	{                                                                                    \
		"events", OPTION_TEXT, "LIST",                                               \
			"count these too: cycles, instructions, ports, frontend-stalls, ..." \
	}
#define RUN_OPTION                                                                    \
	{                                                                             \
		"output", OPTION_TEXT, "RUN", "the folder for the run", .letter = 'o' \
	}
#define FORCE_OPTION                                                              \
	{                                                                         \
		"force", OPTION_FLAG, NULL, "replace a run that is already there" \
	}
#define RESUME_OPTION                                                               \
	{                                                                           \
		"resume", OPTION_FLAG, NULL,                                        \
			"go on with the folder's run, or start it if there is none" \
	}

/* All but the core. `timeout` is the default. */
struct harness_options measuring_harness_options(const struct invocation *invocation,
						 double timeout);
int measuring_choose_core(const struct invocation *invocation, struct harness_options *options);
/*
 * They borrow from the invocation. Unless this fails, they own any run that is the operand, until a
 * job takes it over.
 */
int measuring_read_options(struct invocation *invocation, struct session_options *options);
/* Sets the defaults in which tuning differs from exploring. Call it before reading any options. */
void tuning_set_defaults(struct invocation *invocation);
int tuning_read_options(const struct invocation *invocation, struct tune_options *options);

#endif
