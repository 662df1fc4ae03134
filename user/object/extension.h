/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adding a segment of code to a finished executable or library. Nothing in it moves. */
#ifndef ORDO_OBJECT_EXTENSION_H
#define ORDO_OBJECT_EXTENSION_H

#include "object/object.h"

/* An entry of the table by which exceptions find unwind rules. Addresses are as linked. */
struct unwind_entry {
	u64 code, rules;
};

struct extension {
	u64 address; /* from extension_address */
	struct buffer bytes;
	VEC(struct unwind_entry) unwinding; /* for the code among them */
};

/* The first page above all that the file has. */
u64 extension_address(const struct object *linked);
/* Whether exceptions can find the unwind rules of an extension. */
bool extension_can_unwind(const struct object *linked);
/* Changes `file`, a copy of the object's. Returns NULL, or why it cannot be done. */
const char *extension_add(const struct object *linked, const struct extension *extension,
			  struct buffer *file);

#endif
