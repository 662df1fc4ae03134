/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The operands FILE... or RUN, and the options that say what to make of them. */
#ifndef ORDO_CLI_INPUT_H
#define ORDO_CLI_INPUT_H

#include "cli/command.h"
#include "driver/input.h"
#include "sched/selection.h"

extern const struct option_group compile_group, function_group, model_group;

#define JSON_OPTION                                                   \
	{                                                             \
		"json", OPTION_FLAG, NULL, "print the result as JSON" \
	}
#define SEED_OPTION                                                                             \
	{                                                                                       \
		"seed", OPTION_NUMBER, "N", "for all that is random (default 1)", 0, UINT64_MAX \
	}
#define SAMPLE_OPTION                                                                            \
	{                                                                                        \
		"sample", OPTION_NUMBER, "N", "only N schedules, drawn at random", 1, SAMPLE_MAX \
	}
#define LIMIT_OPTION                                                                         \
	{                                                                                    \
		"limit", OPTION_NUMBER, "N", "only the first N schedules", 1, UINT64_MAX - 1 \
	}
#define SHARD_OPTION                                                                     \
	{                                                                                \
		"shard", OPTION_SHARE, "K/N", "only every Nth schedule, from the Kth on" \
	}

/* Opens a run that is the operand, whose stored settings become the invocation's defaults. */
int input_read_options(struct invocation *invocation, struct input_options *options);
/* That, and then input_open. Call input_free even if it fails. */
int input_load(struct invocation *invocation, struct input *input);
/* Lifts the function again, and builds its space with another choice of blocks. */
int input_make_space(const struct invocation *invocation, const struct input *input,
		     const char *blocks, struct space **space);

/* From --limit, --sample, --seed and --shard. */
struct selection_options input_selection_options(const struct invocation *invocation);

#endif
