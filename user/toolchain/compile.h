/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a user's file of any kind to an object. */
#ifndef ORDO_TOOLCHAIN_COMPILE_H
#define ORDO_TOOLCHAIN_COMPILE_H

#include "base/words.h"
#include "object/object.h"

#define INPUT_MAX_BYTES ((size_t)256 << 20)

struct compile_options {
	const char *level;  /* what follows -O; NULL means 2 */
	const char *march;  /* NULL means native for C, and its own CPU for IR */
	const char *cflags; /* more for the compiler, which win over ordo's own */
	const char *cc;	    /* the compiler's command; NULL means LLVM's own clang */
	const char *passes; /* an LLVM pipeline to run before code generation */
	bool quiet;	    /* report no failure of a compiler, and give no advice */
	/* What the job names exists even if it is static. NULL means the command line's default. */
	const char *function, *entry, *prepare;
};

/*
 * Adds an object for each of the user's files, and after them the members of archives that the job
 * needs. A path may be "lib.a(member.o)".
 */
int compile_inputs(const struct words *paths, const struct compile_options *options,
		   struct program *program);
/* Of an archive, this gives only the member that is named, or that has the function. */
int compile_file(const char *path, const struct compile_options *options, struct object **object);
/* Assembles ordo's own text, in either syntax, without starting a compiler. `name` is for messages.
 */
int compile_assembly(const char *name, const char *text, struct object **object);
/* The clang that belongs to the LLVM in use. */
const char *compile_clang(void);

#endif
