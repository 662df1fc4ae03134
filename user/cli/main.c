// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cc.h"
#include "cli/commands.h"
#include "cli/permuter.h"
#include "driver/recorded.h"
#include "target/permissions.h"

enum {
	EXIT_USAGE = 2
};

static void print_overview(FILE *out)
{
	const struct command *command;

	fprintf(out,
		"ordo finds the fastest order of a kernel's instructions by measuring them.\n\n"
		"usage: ordo COMMAND [OPTION]... [OPERAND]...\n\n");
	for (size_t i = 0; (command = commands_at(i)); i++)
		fprintf(out, "  %-9s %s\n", command->name, command->summary);
	fprintf(out,
		"\n'ordo COMMAND --help' gives its options and examples; 'ordo --version' the version.\n");
}

static int dispatch(const char *name, char **argv)
{
	const struct command *command = commands_find(name);
	struct suggestion suggestion = { name };

	if (command)
		return commands_run(command, argv);
	if (equals(name, "--version")) {
		printf("ordo " ORDO_VERSION "\n");
		return 0;
	}
	if (equals(name, "--help") || equals(name, "-h") || equals(name, "help")) {
		if (*argv)
			return dispatch(*argv, (char *[]){ "--help", NULL });
		print_overview(stdout);
		return 0;
	}
	for (size_t i = 0; (command = commands_at(i)); i++)
		suggestion_offer(&suggestion, command->name);
	return fail(EUSAGE, "there is no command '%s'%s; see 'ordo --help'", name,
		    suggestion_text(&suggestion, ""));
}

int main(int argc, char **argv)
{
	int err;

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (argc > 2 && equals(argv[1], "cc") && *argv[2] != '-')
		return cc_main(argv + 2);
	/* So that a limit on file size is an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	permissions_request();
	if (permuter_knows(argv[1]) && !equals(argv[1], "--help"))
		err = commands_run(&command_permuter, argv + 1);
	else
		err = dispatch(argv[1], argv + 2);
	if (err == -EADDRINUSE && !setenv(RESTART_VARIABLE, "1", 1) &&
	    execv("/proc/self/exe", argv))
		notice_errno("cannot start again at other addresses");
	if (!err && (fflush(stdout) || ferror(stdout)))
		err = fail_errno("cannot write the output");
	return err == -EUSAGE ? EXIT_USAGE : err ? EXIT_FAILURE : EXIT_SUCCESS;
}
