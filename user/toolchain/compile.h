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
	const char *cflags; /* options after -mllvm also reach code generation */
	const char *cc;	    /* a compiler whose assembly is taken; NULL means LLVM's own clang */
	const char *passes; /* an LLVM pipeline to run before code generation */
	bool quiet;	    /* report no failure of a compiler */
	/* Functions that the job names, which must exist even if they are static. Any can be NULL.
	 */
	const char *function, *entry, *prepare;
};

/* Adds an object for each of the user's files. */
int compile_inputs(const struct words *paths, const struct compile_options *options,
		   struct program *program);
int compile_file(const char *path, const struct compile_options *options, struct object **object);
/* Assembles text in either syntax. `name` is for messages. */
int compile_assembly(const char *name, const char *text, struct object **object);
/* The clang that belongs to the LLVM in use. */
const char *compile_clang(void);

#endif
