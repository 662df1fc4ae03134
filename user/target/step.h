/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Selected operations on words, and plain assembly for them. It keeps every value in a slot of the
 * frame, which the value graph then takes away again.
 */
#ifndef ORDO_TARGET_STEP_H
#define ORDO_TARGET_STEP_H

#include "target/operation.h"

enum step_op {
	STEP_CONSTANT,
	STEP_SYMBOL,
	STEP_FAR_SYMBOL,
	STEP_ARGUMENT,
	STEP_COPY,
	STEP_LOAD,
	STEP_STORE,
	/* Their second result is a flag. The first two may take one in too. */
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_DIFFERS,
	STEP_SELECT,  /* its first operand if the flag is set */
	STEP_PRODUCT, /* its second result is the high word */
	STEP_MULTIPLY,
	STEP_AND,
	STEP_OR,
	STEP_XOR,
	STEP_SHIFT_LEFT,
	STEP_SHIFT_RIGHT,
	STEP_SHIFT_SIGNED,
	STEP_FUNNEL, /* the word that starts `number` bits into a low and a high one */
	STEP_SWAP_BYTES,
	STEP_CLEAR, /* both carriers */
	STEP_LABEL, /* of the block `number` */
	STEP_JUMP,
	STEP_BRANCH, /* if the flag is set, or else if it is clear */
	STEP_RETURN,
};

enum place_kind {
	PLACE_NONE,
	PLACE_CONSTANT,
	PLACE_SLOT,
	PLACE_MEMORY, /* at an offset from a symbol, or from the address in a slot */
};

struct step_place {
	u8 kind;
	u32 slot;
	const char *symbol;
	u64 value; /* or offset */
};

struct step {
	u8 op, bytes;
	u8 carrier;
	bool takes_flag, is_inverted;
	bool flag_is_difference; /* and no carry */
	bool keeps_flags;	 /* it stands among the steps of a chain */
	u32 number;
	struct step_place operands[2], results[2];
};

struct steps {
	VEC(struct step) all;
	u32 slot_count;
	feature_set features;
	bool has_red_zone;
	bool loads_constants; /* that are too wide for an immediate */
};

/* Whether it can be done without changing flags, if it writes none. */
bool step_can_keep_flags(enum step_op op, feature_set features);
bool steps_have_two_carriers(feature_set features);
/* From the stack pointer at the entry. */
s64 steps_slot_position(u32 slot);
/* Appends the body of a function. */
void steps_print(const struct steps *steps, struct buffer *assembly);

#endif
