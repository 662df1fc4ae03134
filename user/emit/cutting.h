/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cutting is a small object that holds one function, and copies of what must come along with it.
 * Its undefined symbols name things of the host, static ones too. Its common symbols do the same
 * for the host's data, and say what size and alignment the code counts on.
 */
#ifndef ORDO_EMIT_CUTTING_H
#define ORDO_EMIT_CUTTING_H

#include "object/object.h"

enum kinship {
	KIN_SAME_SOURCE, /* the donor is the host's source, built by any compiler with any flags */
	KIN_DESCENDANT,	 /* ordo made it from the host, by splicing and grafting */
};

/* Returns NULL after appending the reason to `why_not`. The caller frees the cutting. */
struct object *cutting_take(const struct object *host, const struct object *donor, const char *name,
			    enum kinship kinship, struct buffer *why_not);

#endif
