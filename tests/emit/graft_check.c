// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * graft-check HOST COMPILER DONOR COMPILER FUNCTION...
 *
 * Grafts the functions one after another, and prints the name of each with the reason if it is
 * refused. Writes host.o, donor.o, grafted.o and grafted.s.
 */
#include <stdio.h>

#include "emit/emit.h"
#include "emit/graft.h"
#include "toolchain/compile.h"

#define FIRST_FUNCTION 5

static int build(const char *path, const char *compiler, const char *output, struct object **object)
{
	const struct compile_options options = { .cc = compiler, .march = "x86-64" };

	return compile_file(path, &options, object) ?: emit_write(*object, "", output);
}

static void graft(struct object **host, const struct object *donor, const char *name)
{
	struct buffer why_not = { 0 };
	struct object *grafted = graft_function(*host, donor, name, &why_not);

	printf("%s\t%s\n", name, buffer_text(&why_not));
	if (grafted)
		SWAP(*host, grafted);
	object_free(grafted);
	buffer_free(&why_not);
}

int main(int argc, char **argv)
{
	struct object *host = NULL, *donor = NULL;
	int err = argc < FIRST_FUNCTION ? -EINVAL : build(argv[1], argv[2], "host.o", &host);

	err = err ?: build(argv[3], argv[4], "donor.o", &donor);
	for (int i = FIRST_FUNCTION; i < argc && !err; i++)
		graft(&host, donor, argv[i]);
	err = err ?: emit_write(host, "", "grafted.o");
	err = err ?: emit_write(host, "", "grafted.s");
	object_free(host);
	object_free(donor);
	return err != 0;
}
