/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The arguments that the timed entry is called with, as --args and --inputs describe them. */
#ifndef ORDO_EXEC_ARGUMENTS_H
#define ORDO_EXEC_ARGUMENTS_H

#include "object/object.h"
#include "object/signature.h"

#define ARGUMENT_MAX_BYTES ((u64)512 << 20)

enum argument_kind {
	ARGUMENT_INTEGER,
	ARGUMENT_REAL,
	ARGUMENT_SIZE,	 /* the bytes of the input in hand; from here on, it lies in memory */
	ARGUMENT_ZEROS,	 /* from here on, a pointer to a buffer */
	ARGUMENT_FILE,	 /* from here on, that buffer holds data */
	ARGUMENT_RANDOM, /* from here on, ordo makes it up */
	ARGUMENT_FLOATS,
	ARGUMENT_DOUBLES,
};

struct argument {
	enum argument_kind kind;
	u64 bits; /* of a scalar, as its register holds them */
	u64 size, alignment;
	size_t file;  /* among the program's */
	int contents; /* a memory file with all of a large buffer, or else 0 */
};

/* One input from --inputs. It fills the buffers that hold data, one after another. */
struct piece {
	size_t file;
	u64 offset, size;
};

struct arguments {
	VEC(struct argument) list;
	VEC(struct piece) pieces;
	size_t input_files;
};

/*
 * Reads the value of --args, which may be NULL, and checks it against the entry's signature. Files
 * are taken from the program, or else read and added to it.
 */
int arguments_parse(const char *text, const char *entry, const struct signature *signature,
		    struct program *program, struct arguments *arguments);
/* Whether one is of that kind, or of a later one. */
bool arguments_include(const struct arguments *arguments, enum argument_kind least);
void arguments_free(struct arguments *arguments);

#endif
