/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Proving machine code against the IR that it was selected from. Its blocks must pair with the
 * routine's, with nothing but slots passing between them. The checker proves what is made of that.
 */
#ifndef ORDO_VERIFY_ROUTINE_PROOF_H
#define ORDO_VERIFY_ROUTINE_PROOF_H

#include "code/function.h"
#include "code/routine.h"

/* A wrong hint can only make the proof fail. */
struct slot_hints {
	u32 slot_count;
	u32 carried_count; /* the first so many pass between blocks, beginning with the phis' words
			    */
};

/*
 * Whether, for every input, the function takes the routine's branches, makes its stores in their
 * order, loads only what it loads, and returns its result. If not, it says where the proof stopped.
 */
bool routine_proof_find(const struct routine *routine, const struct function *function,
			struct slot_hints hints, struct buffer *why);

#endif
