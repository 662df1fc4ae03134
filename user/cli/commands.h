/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The list of commands, which the linker collects from their files. */
#ifndef ORDO_CLI_COMMANDS_H
#define ORDO_CLI_COMMANDS_H

#include "cli/command.h"

#define REGISTER_COMMAND(name)                               \
	static const struct command *const registered_##name \
		__attribute__((used, section("ordo_commands"))) = &(name)

/* In alphabetical order; NULL after the last. */
const struct command *commands_at(size_t index);
/* NULL if there is none of that name. */
const struct command *commands_find(const char *name);
/* Parses the words after the command's name, and runs it or prints its help. */
int commands_run(const struct command *command, char **argv);

#endif
