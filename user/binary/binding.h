/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the names of one unit came to in the executable or library that it was linked into. */
#ifndef ORDO_BINARY_BINDING_H
#define ORDO_BINARY_BINDING_H

#include "target/relocation.h"

/* Addresses are as linked. */
struct name_binding {
	char *name;
	u64 home; /* where it is defined, or 0 */
	/* What the unit's relocations were given: a stub, a slot or an offset, by their base. */
	u64 values[BASE_UNSUPPORTED];
	u8 known;	/* a mask of those */
	bool is_direct; /* the unit takes its address without a slot */

	/* Of what the unit defines. A symbol may be neither own nor absent, if the file is
	 * stripped. */
	u64 size;
	const u8 *bytes; /* in the unit, or NULL */
	bool is_own;	 /* the code at its home is the unit's */
	bool is_absent;	 /* the linker discarded it, or chose another definition */
};

/* All zeros is an empty set. */
struct bindings {
	VEC(struct name_binding) all; /* by name */
};

/*
 * Fills an empty set, which borrows from `built`. Returns false, and leaves it empty, unless the
 * code at `address` of `linked` is that function of `built`, with its callees and constants.
 */
bool bindings_find(const struct object *built, const struct object *linked, const char *function,
		   u64 address, struct bindings *bindings);
/* Or NULL. */
const struct name_binding *bindings_get(const struct bindings *bindings, const char *name);
/* Adds it if need be. Valid until the next is added. */
struct name_binding *bindings_add(struct bindings *bindings, const char *name);
void bindings_free(struct bindings *bindings);

#endif
