/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The arguments that the timed entry is called with. */
#ifndef ORDO_EXEC_ARGUMENTS_H
#define ORDO_EXEC_ARGUMENTS_H

#include "object/object.h"
#include "object/signature.h"

#define ARGUMENTS_MAX 32
#define ARGUMENT_MAX_BYTES ((u64)512 << 20)

enum argument_kind {
	ARGUMENT_INTEGER,
	ARGUMENT_REAL,
	ARGUMENT_RANDOM, /* from here on, a pointer to a buffer */
	ARGUMENT_FLOATS,
	ARGUMENT_DOUBLES,
	ARGUMENT_ZEROS,
	ARGUMENT_FILE,
};

struct argument {
	enum argument_kind kind;
	u64 bits; /* of a scalar, as its register holds them */
	u64 size, alignment;
	size_t file; /* among the program's */
};

struct arguments {
	VEC(struct argument) list;
};

/*
 * Reads the value of --args, which may be NULL, and checks it against the entry's signature. Files
 * are taken from the program, or else read and added to it.
 */
int arguments_parse(const char *text, const char *entry, const struct signature *signature,
		    struct program *program, struct arguments *arguments);

/* An object with the buffer of argument N as the symbol "ordo.argument.N". */
struct object *arguments_make_object(const struct arguments *arguments,
				     const struct program *program, u64 seed);

#endif
