/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A version of the function, laid out and placed: the one thing that is ever timed or shipped. */
#ifndef ORDO_EXEC_VERSION_H
#define ORDO_EXEC_VERSION_H

#include "code/function.h"

struct version {
	struct function *function;
	struct code code;
	u32 hot_block;
	u32 placement; /* the offset of the hot block in its cache line */
	/* Of a candidate of the value graph. Then the function is the input, and only the code is
	 * new. */
	struct buffer recipe;
};

/* Takes over the function. */
struct version version_make(struct function *function, u32 hot_block, u32 placement);
struct version version_copy(const struct version *version);
/* Accepts all zeros, and leaves them. */
void version_free(struct version *version);

/* The bytes between the start of a cache line and its entry. */
u32 version_lead(const struct version *version);
bool versions_have_same_code(const struct version *a, const struct version *b);
/* The function's whole unit, with this version in it. */
struct object *version_to_object(const struct version *version);

#endif
