/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a user's file of any kind to an object. */
#ifndef ORDO_COMPILE_COMPILE_H
#define ORDO_COMPILE_COMPILE_H

#include "model/object.h"

#define INPUT_MAX_BYTES ((size_t)256 << 20)

struct compile_options {
	const char *level;  /* what follows -O; NULL means 2 */
	const char *march;  /* NULL means native for C, and its own CPU for IR */
	const char *cflags; /* options after -mllvm also reach code generation */
	const char *cc;	    /* a compiler whose assembly is taken; NULL means LLVM's own clang */
	const char *passes; /* an LLVM pipeline to run before code generation */
	bool quiet;	    /* report no failure of a compiler */
};

int compile_file(const char *path, const struct compile_options *options, struct object **object);
/* Assembles text in either syntax. `name` is for messages. */
int compile_assembly(const char *name, const char *text, struct object **object);
/* The clang that belongs to the LLVM in use. */
const char *compile_clang(void);

#endif
