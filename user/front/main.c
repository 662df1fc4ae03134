// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The `ordo` that users start. Loading LLVM and Z3 takes longer than a build may lose on each of
 * its units, so this small program runs the compiler itself when the store has nothing for a unit.
 * For all else it becomes ordo-core, which lies beside it.
 */
#include <unistd.h>

#include "base/path.h"
#include "store/compilation.h"
#include "store/notes.h"
#include "store/store.h"

#define EXIT_CANNOT_RUN 127 /* as in a shell */

static bool has_entries(const struct compilation *compilation)
{
	bool makes_code = compilation->sources.count && compilation->product != PRODUCT_OTHER;
	char *store = makes_code ? store_find() : NULL;
	bool has = store_serves(store, compilation);

	free(store);
	return has;
}

/* Notes the command, and says whether the compiler is all that it needs. */
static bool is_plain_compilation(char *const *argv)
{
	struct compilation compilation;
	bool is_plain;

	compilation_parse(argv, &compilation);
	notes_write(&compilation);
	is_plain = !has_entries(&compilation);
	compilation_free(&compilation);
	return is_plain;
}

static void become_core(char *const *argv)
{
	char *self = realpath("/proc/self/exe", NULL), *folder = folder_of(self ?: argv[0]);
	char *core = xasprintf("%s/ordo-core", folder);

	execv(core, argv);
	notice_errno("cannot run %s, which must lie beside ordo", core);
	free(core);
	free(folder);
	free(self);
}

int main(int argc, char **argv)
{
	if (argc > 2 && equals(argv[1], "cc") && *argv[2] != '-' &&
	    is_plain_compilation(argv + 2)) {
		execvp(argv[2], argv + 2);
		notice_errno("cannot run %s", argv[2]);
	} else {
		become_core(argv);
	}
	return EXIT_CANNOT_RUN;
}
