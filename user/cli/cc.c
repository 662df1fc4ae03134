// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cc.h"

#include <signal.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "driver/cc.h"

int cc_main(char *const *argv)
{
	int status;

	if (cc_compile(argv, &status))
		return EXIT_FAILURE;
	if (WIFSIGNALED(status))
		raise(WTERMSIG(status));
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int misplaced(struct invocation *invocation)
{
	return fail(EUSAGE, "the compiler must come right after 'cc', as in 'ordo cc gcc -c a.c'");
}

static const struct command command_cc = {
	"cc",
	"COMPILER ARGUMENT...",
	"Run a compiler, and give its object the tuned functions that the store has",
	"  make CC='ordo cc gcc'\n"
	"  ORDO_STRICT=1 ordo cc clang -O2 -c mix.c\n"
	"  cmake -B build -DCMAKE_C_COMPILER_LAUNCHER='ordo;cc'\n",
	1,
	ANY_NUMBER,
	{ NULL },
	misplaced
};
REGISTER_COMMAND(command_cc);
