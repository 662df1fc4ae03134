/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording as the operand of a command that measures one function, or a run that was made of
 * one. */
#ifndef ORDO_CLI_RECORDED_H
#define ORDO_CLI_RECORDED_H

#include "cli/command.h"
#include "driver/recorded.h"

#define COMPILE_COMMANDS_OPTION                                              \
	{                                                                    \
		"compile-commands", OPTION_TEXT, "FILE",                     \
			"for a recording: its build's compile_commands.json" \
	}

struct recorded_operand {
	struct recorded_program program;
	struct recorded_function function;
	char *folder;
};

/* Refuses the options that a recording leaves no room for. */
int recorded_check_usage(const struct invocation *invocation);
/*
 * Does nothing for other operands. Otherwise the options speak of the recorded function until
 * recorded_operand_close, which is called even if this fails. A failure frees their run.
 */
int recorded_operand_open(struct invocation *invocation, struct session_options *options,
			  struct recorded_operand *operand);
void recorded_operand_close(struct recorded_operand *operand);

#endif
