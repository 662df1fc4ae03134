/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which instruction first computed each term, and from what; the normal form forgets that. */
#ifndef ORDO_VERIFY_DERIVATION_H
#define ORDO_VERIFY_DERIVATION_H

#include "code/symbolic.h"

/* In place of a register: the next value that the instruction loads or stores. */
#define PLACE_MEMORY REG_NONE

struct placed_term {
	u8 place, word; /* a register or a flag */
	term value;
};

struct derived_step {
	const struct insn *insn;
	regset wanted;
	u32 first; /* of its inputs, which its outputs follow */
	u16 input_count, output_count;
};

/* Set `terms` and leave the rest zero. Steps are numbered from 1. */
struct derivations {
	const struct terms *terms;
	VEC(struct derived_step) steps;
	VEC(struct placed_term) operands;
	VEC(u32) origins; /* by term */
};

struct step_set {
	u32 *at;
	size_t count, room;
};

void derivations_free(struct derivations *derivations);
/* `operands` are the inputs, and then the outputs. */
void derivations_add(struct derivations *derivations, const struct insn *insn, regset wanted,
		     const struct placed_term *operands, size_t inputs, size_t outputs);
/* Up to `most` of the steps that lead to either value, the nearest first. */
void derivations_trace(const struct derivations *derivations, const term values[2], size_t most,
		       struct step_set *steps);
/* Whether the last few steps to `late` start from something that the steps near `early` know. */
bool derivations_meet(const struct derivations *derivations, term early, term late);
/*
 * Computes both again in another store, by those steps alone. All else becomes a variable, so
 * where the two results are always equal, the two values are. Steps that are not reached are
 * removed.
 */
void derivations_replay(const struct derivations *derivations, const term values[2],
			struct step_set *steps, struct terms *store, term results[2]);

#endif
