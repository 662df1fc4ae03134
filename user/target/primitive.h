/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instructions that synthesis builds with. None takes a time that depends on its operands. What
 * is said here of their results only guides a search: proofs are of the bytes.
 */
#ifndef ORDO_TARGET_PRIMITIVE_H
#define ORDO_TARGET_PRIMITIVE_H

#include "target/writer.h"

#define MOST_PRIMITIVES 128

/* Of a and b. With one operand, the constant is b. */
enum primitive_op {
	PRIMITIVE_ADD,
	PRIMITIVE_MULTIPLY,
	PRIMITIVE_AND,
	PRIMITIVE_OR,
	PRIMITIVE_XOR,
	PRIMITIVE_MIN,
	PRIMITIVE_MAX,
	PRIMITIVE_MIN_SIGNED,
	PRIMITIVE_MAX_SIGNED,
	PRIMITIVE_EQUAL, /* all ones or zero, as the next two; up to here, all commute */
	PRIMITIVE_BELOW,
	PRIMITIVE_GREATER,
	PRIMITIVE_SUBTRACT,
	PRIMITIVE_AND_NOT,    /* ~a & b */
	PRIMITIVE_SCALED_SUM, /* a + b * detail + the constant */
	PRIMITIVE_SHIFT_LEFT,
	PRIMITIVE_SHIFT_RIGHT,
	PRIMITIVE_SHIFT_SIGNED,
	PRIMITIVE_ROTATE_RIGHT,
	PRIMITIVE_FUNNEL,   /* a to the left by the constant, filled from the top of b */
	PRIMITIVE_KEEP_LOW, /* as many bits as b's low byte says */
	PRIMITIVE_SET_BIT,
	PRIMITIVE_CLEAR_BIT,
	PRIMITIVE_FLIP_BIT,
	PRIMITIVE_NOT,
	PRIMITIVE_NEGATE,
	PRIMITIVE_ABSOLUTE,
	PRIMITIVE_ZERO_EXTEND, /* `detail` bits */
	PRIMITIVE_SIGN_EXTEND,
	PRIMITIVE_SWAP_BYTES,
	PRIMITIVE_CLEAR_LOWEST,
	PRIMITIVE_ISOLATE_LOWEST,
	PRIMITIVE_MASK_TO_LOWEST,
	PRIMITIVE_COUNT_ONES,
	PRIMITIVE_LEADING_ZEROS,
	PRIMITIVE_TRAILING_ZEROS,
	/* From here on, they work on each 128 bits as a whole. */
	PRIMITIVE_SHUFFLE,    /* two bits of the constant choose each of four lanes */
	PRIMITIVE_INTERLEAVE, /* the lanes of the half that `detail` says */
	PRIMITIVE_WINDOW,     /* the bytes from the constant on, of b and then a */
	PRIMITIVE_BYTES_LEFT,
	PRIMITIVE_BYTES_RIGHT,
};

enum constant_kind {
	CONSTANT_NONE,
	CONSTANT_VALUE,
	CONSTANT_OFFSET, /* a value that is mostly 0 */
	CONSTANT_COUNT,	 /* above 0 and below `bits` */
	CONSTANT_BYTES,	 /* from 1 to 15 */
	CONSTANT_CHOICE, /* any byte */
};

struct primitive {
	char name[16];
	u8 op, detail, constant, operand_count;
	u8 bits; /* of a lane. An integer has one, and zeros above it */
	u8 latency;
	bool is_tied; /* it overwrites a, or a copy of it */
	u8 encoding;  /* the target's */
};

struct vocabulary {
	struct dialect dialect;
	u8 class, bytes;
	size_t count;
	struct primitive at[MOST_PRIMITIVES];
};

struct primitive_registers {
	u8 a, b;
	u8 result;  /* neither of them; or `a` if it is tied; or any for an untied vector */
	u8 scratch; /* none of those */
};

/* All that the dialect allows for values of a class. `widths` are sizes in bytes, ored. */
void vocabulary_init(struct vocabulary *vocabulary, const struct dialect *dialect, u8 class,
		     u64 widths);
/* Its instructions, copies aside; 0 if it cannot have that constant. */
unsigned int primitive_size(const struct primitive *primitive, u64 constant);
void primitive_write(struct code *code, const struct vocabulary *vocabulary,
		     const struct primitive *primitive, u64 constant,
		     struct primitive_registers registers);

#endif
