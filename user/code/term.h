/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Symbolic values. Every term is a 64-bit word, and narrower values are zero-extended. Constructors
 * bring a term to a normal form and share equal ones, so two terms with one number are equal for
 * all inputs. Sums, carries and bitwise operations come out the same however they were grouped.
 */
#ifndef ORDO_CODE_TERM_H
#define ORDO_CODE_TERM_H

#include "base/table.h"

/* Numbers rise from 1, and a term's operands have lower ones. 0 is none. */
typedef u32 term;

enum term_op {
	TERM_CONSTANT,
	TERM_VARIABLE, /* `constant` tells it from the others; below 2^bits */
	TERM_SUM,      /* `constant` plus each operand times its factor, modulo 2^width */
	/*
	 * The same over the integers, divided by 2^64 and rounded down. `constant`, the factors and
	 * operands that are themselves TERM_HIGH are signed, and all other operands unsigned.
	 */
	TERM_HIGH,
	TERM_XOR, /* of `constant` and all operands */
	TERM_AND,
	TERM_OR,
	TERM_PRODUCT,
	TERM_PRODUCT_HIGH, /* unsigned */
	TERM_SHIFT_LEFT,   /* the first operand by the second, which is below 64 */
	TERM_SHIFT_RIGHT,
	TERM_SHIFT_SIGNED,
	TERM_ROTATE, /* the first, of `width` bits, to the left by the second, below `width` */
	TERM_EXTEND, /* the sign of `width` bits */
	TERM_IS_ZERO,
	TERM_COUNT_ONES,
	TERM_SELECT, /* the second operand if the first is not 0, or else the third */
	TERM_APPLY,  /* the unknown function that `constant` names; below 2^bits */
	/*
	 * A store of `width` bits: an address, a value, and the earlier stores that it may overlap,
	 * lowest number first. It has no value of its own.
	 */
	TERM_STORE,
	/*
	 * `width` bits, little-endian: an address, a variable that stands for some earlier memory,
	 * and the stores since that may overlap it. Those took place in the order of their numbers.
	 * One that is no TERM_STORE wrote unknown bytes.
	 */
	TERM_LOAD,
};

struct term_operand {
	u64 factor; /* 1 outside sums */
	term term;
};

struct term_node {
	u8 op, width;
	u8 bits;	/* its value is below 2^bits */
	bool is_stable; /* it is made of constants and stable variables alone */
	bool is_carry;	/* a sum that is 0 or 1 over the integers too */
	u32 first, count;
	u64 constant;
};

/* All zeros is an empty store. */
struct terms {
	bool is_literal;	  /* nothing is regrouped, for proving that doing so is right */
	bool has_bitwise_borrows; /* which leave their operands whole, for a solver to compare */
	VEC(struct term_node) nodes;
	VEC(struct term_operand) operands;
	term *slots;
	size_t slot_count;
	u64 fresh;
	/* The truncations of sums inside bitwise operations, which many paths lead to. */
	struct table truncated;
	VEC(term) truncations;
};

void terms_free(struct terms *terms);

/* Both are valid until the next term is made. */
static inline const struct term_node *term_node(const struct terms *terms, term value)
{
	return &terms->nodes.at[value];
}

static inline const struct term_operand *term_operands(const struct terms *terms, term value)
{
	return terms->operands.at + terms->nodes.at[value].first;
}

static inline bool term_is_constant(const struct terms *terms, term value)
{
	return term_node(terms, value)->op == TERM_CONSTANT;
}

static inline u64 low_mask(unsigned int bits)
{
	return bits < 64 ? BIT(bits) - 1 : UINT64_MAX;
}

term term_constant(struct terms *terms, u64 value);
/* One that keeps its value throughout a call. The same name gives the same term. */
term term_stable(struct terms *terms, u64 name, unsigned int bits);
/* One that is unlike any other. */
term term_fresh(struct terms *terms, unsigned int bits);

term term_truncate(struct terms *terms, term value, unsigned int width);
term term_extend(struct terms *terms, term value, unsigned int width);
term term_sum(struct terms *terms, unsigned int width, u64 constant,
	      const struct term_operand *operands, size_t count);
/* a + b * factor, and a + constant. */
term term_add(struct terms *terms, unsigned int width, term a, term b, u64 factor);
term term_offset(struct terms *terms, term a, u64 constant);
/* Of a + b + in and a - b - in, where a and b have `width` bits and `in` is 0 or 1. */
term term_carry(struct terms *terms, unsigned int width, term a, term b, term in);
term term_borrow(struct terms *terms, unsigned int width, term a, term b, term in);
/* A 64-bit sum without its constant part, which goes to `offset`. A constant gives 0. */
term term_split(struct terms *terms, term value, u64 *offset);

/* TERM_XOR to TERM_SHIFT_SIGNED. */
term term_binary(struct terms *terms, enum term_op op, term a, term b);
term term_rotate(struct terms *terms, unsigned int width, term value, term count);
term term_is_zero(struct terms *terms, term value);
term term_count_ones(struct terms *terms, term value);
term term_select(struct terms *terms, term condition, term chosen, term otherwise);
/* `width` bits from bit `first` on. */
term term_field(struct terms *terms, term value, unsigned int first, unsigned int width);
/* The same word with another field, whose value must fit it. */
term term_insert(struct terms *terms, term word, unsigned int first, unsigned int width,
		 term field);

/* TERM_APPLY, TERM_STORE or TERM_LOAD, as it is given. */
term term_make(struct terms *terms, enum term_op op, unsigned int width, u64 name,
	       const term *operands, size_t count);
/* The first of a load's stores that took place after `store`, which may be no term. Or no term. */
term term_next_store(const struct terms *terms, term load, term store);

#endif
