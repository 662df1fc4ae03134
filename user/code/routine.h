/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function of integers as a compiler's IR has it, before any instruction is chosen. Values have 1
 * to 128 bits, and are zero above those.
 */
#ifndef ORDO_CODE_ROUTINE_H
#define ORDO_CODE_ROUTINE_H

#include "base/buffer.h"

#define ROUTINE_MAX_STATEMENTS 12000

enum statement_kind {
	STATEMENT_NONE,
	STATEMENT_CONSTANT,
	STATEMENT_ARGUMENT,   /* `number` counts the registers for integers */
	STATEMENT_SYMBOL,     /* its address; `number` is the offset of its name */
	STATEMENT_FAR_SYMBOL, /* the same, where another module may define it */
	STATEMENT_PHI,	      /* `number` counts the function's phis */
	STATEMENT_ADD,
	STATEMENT_SUBTRACT,
	STATEMENT_MULTIPLY,
	STATEMENT_AND,
	STATEMENT_OR,
	STATEMENT_XOR,
	/* By a constant, or in 32 or 64 bits by a value that is taken modulo the width. */
	STATEMENT_SHIFT_LEFT,
	STATEMENT_SHIFT_RIGHT,
	STATEMENT_SHIFT_SIGNED,
	STATEMENT_SWAP_BYTES, /* of 32 or 64 bits */
	STATEMENT_RESIZE,
	STATEMENT_IS_BELOW, /* unsigned */
	STATEMENT_DIFFERS,
	STATEMENT_SELECT, /* a condition, the value if it holds, and the other */
	STATEMENT_LOAD,	  /* of 8 to 64 bits */
	STATEMENT_STORE,  /* an address and a value */
	STATEMENT_PASS,	  /* a value for the phi `number`, if control goes there next */
	/* Each block ends with one of these. */
	STATEMENT_JUMP,
	STATEMENT_BRANCH, /* to the first target if its operand holds */
	STATEMENT_RETURN, /* up to two words */
};

struct statement {
	u8 kind, width;
	u32 block;
	u32 operands[3]; /* earlier statements, or 0 */
	u32 targets[2];
	u32 number;
	u64 constant[2];
};

struct routine {
	/* The first is none. Blocks are in order, each after one that leads to it. */
	VEC(struct statement) statements;
	struct buffer names; /* each with its NUL */
	u32 block_count, phi_count;
	bool has_red_zone;
};

static inline bool statement_ends_block(const struct statement *statement)
{
	return statement->kind >= STATEMENT_JUMP;
}

static inline unsigned int statement_words(const struct statement *statement)
{
	return statement->width > 64 ? 2 : 1;
}

/* The width of one of its words. */
static inline unsigned int statement_bits(const struct statement *statement, unsigned int word)
{
	return CLAMP((int)statement->width - 64 * (int)word, 0, 64);
}

static inline const char *routine_name(const struct routine *routine, u32 offset)
{
	return buffer_text(&routine->names) + offset;
}

static inline void routine_free(struct routine *routine)
{
	vec_free(&routine->statements);
	buffer_free(&routine->names);
}

#endif
