/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of an executable or library that a program has mapped. */
#ifndef ORDO_CAPTURE_BINARY_H
#define ORDO_CAPTURE_BINARY_H

#include "code/function.h"

struct binary_function {
	char *name; /* its symbol, or "sub_ADDRESS" if only its unwind rules are known */
	u32 section;
	u64 start, size;  /* in that section */
	bool is_fragment; /* it is jumped to from within a frame, as a cold part is */
	u8 rank;	  /* among the names of one address, the lowest is used */
};

struct binary {
	char *path, *hash;
	struct object *object;		       /* NULL if it is no file that can be read */
	VEC(struct binary_function) functions; /* by place */
};

/* One that cannot be read has no functions. */
struct binary *binary_open(const char *path);
void binary_free(struct binary *binary);

/* Or NULL. `offset` gets the distance from its entry. */
const struct binary_function *binary_function_at(const struct binary *binary, u64 file_offset,
						 u64 *offset);
u64 binary_function_address(const struct binary *binary, const struct binary_function *function);
/*
 * Returns the one symbol that then has this name. A linked object may have none for a function, or
 * several for static ones.
 */
u32 binary_name_function(struct object *object, const char *name, u64 address, u64 size);
/* The function alone, as a linked object whose last symbol names it. */
struct object *binary_excerpt(const struct binary *binary, const struct binary_function *function);

#endif
