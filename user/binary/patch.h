/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Giving an executable or library new code for some of its functions. That code goes into a segment
 * of its own, with its unwind rules, and each old entry jumps there.
 */
#ifndef ORDO_BINARY_PATCH_H
#define ORDO_BINARY_PATCH_H

#include "base/words.h"
#include "binary/binding.h"

struct patch_piece {
	const struct object *unit;
	const struct bindings *bindings;
	struct words functions; /* of the unit, that take over */
};

/* Fills `file`. Or else returns false after appending a reason of the form "it ...". */
bool patch_file(const struct object *linked, const struct patch_piece *pieces, size_t count,
		struct buffer *file, struct buffer *why_not);
/* Adds all functions of the unit from which direct calls lead to those of the piece. Likewise. */
bool patch_add_callers(struct patch_piece *piece, struct buffer *why_not);

#endif
