/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Some functions of a unit, to be put beside a linked file that has another build of that unit.
 * They take along what that file has no name for, and use its own variables and functions.
 */
#ifndef ORDO_BINARY_TRANSPLANT_H
#define ORDO_BINARY_TRANSPLANT_H

#include "base/words.h"
#include "binary/binding.h"

struct transplant {
	const struct object *unit;
	const struct bindings *bindings;
	u64 bias;	/* that the file is loaded with; it is in every address given here */
	bool *is_moved; /* by section */
	u64 *homes;	/* by section: where the file has it, or 0 */
};

/*
 * Borrows the unit and the bindings. Returns false after appending a reason of the form "it ...".
 * Call transplant_free in any case.
 */
bool transplant_plan(struct transplant *transplant, const struct object *unit,
		     const struct bindings *bindings, const struct words *functions, u64 bias,
		     struct buffer *why_not);
void transplant_free(struct transplant *transplant);

/* Where the file has a symbol that is not moved, or the stub that its code calls instead; or 0. */
u64 transplant_address(const struct transplant *transplant, u32 index);
/* Whether the file has the slot or the offset that a relocation asks for. */
bool transplant_base(const struct transplant *transplant, const struct relocation *relocation,
		     u64 *value);

#endif
