/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checker for functions of different units, where what they call and use must agree too. */
#ifndef ORDO_VERIFY_WHOLE_PROOF_H
#define ORDO_VERIFY_WHOLE_PROOF_H

#include "verify/interface.h"
#include "verify/references.h"

/* Gives it the prototype's result and promises. `returns` may be TYPE_UNKNOWN, to keep its own. */
void whole_proof_prepare(struct function *function, enum value_type returns,
			 const struct prototype *prototype);
/* Whether equal names mean equal things in both, as any proof needs. If not, it appends why. */
bool whole_proof_is_possible(struct function *const functions[2],
			     const struct references references[2], struct buffer *why);
bool whole_proof_find(const struct function *const functions[2],
		      const struct references references[2], bool uses_solver, double deadline);

#endif
