// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"

#include "cli/command_files.h"
#include "cli/idle_options.h"

extern const struct command *const first_registered[] __asm__("__start_ordo_commands");
extern const struct command *const after_registered[] __asm__("__stop_ordo_commands");

const struct command *commands_at(size_t index)
{
	for (const struct command *const *command = first_registered; command < after_registered;
	     command++) {
		size_t earlier = 0;

		for (const struct command *const *other = first_registered;
		     other < after_registered; other++)
			earlier += strcmp((*other)->name, (*command)->name) < 0;
		if (earlier == index)
			return *command;
	}
	return NULL;
}

const struct command *commands_find(const char *name)
{
	for (const struct command *const *command = first_registered; command < after_registered;
	     command++)
		if (equals((*command)->name, name))
			return *command;
	return NULL;
}

static int start(struct invocation *invocation)
{
	int err = command_files_guard(invocation);

	if (err)
		return err;
	idle_options_report(invocation);
	return invocation->command->run(invocation);
}

int commands_run(const struct command *command, char **argv)
{
	struct invocation invocation;
	int err = invocation_parse(&invocation, command, argv);

	if (err > 0)
		command_print_help(command);
	err = err ? MIN(err, 0) : start(&invocation);
	invocation_free(&invocation);
	return err;
}
