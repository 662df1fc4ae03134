// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/integer_word.h"

#define WORD_BITS 64
#define MOST_FIELDS 2

static integer unknown(struct integers *integers, enum term_op op, unsigned int bits, integer a,
		       integer b, integer c)
{
	return integer_atom(integers, (struct atom_key){ op, { a, b, c } }, MIN(bits, WORD_BITS));
}

static bool is_zero(const struct integers *integers, integer value)
{
	u64 word;

	return integer_is_word(integers, value, &word) && !word;
}

static integer choose(struct integers *integers, struct choice choice)
{
	integer first = choice.arms[0], second = choice.arms[1];
	u64 word;

	if (first == second)
		return first;
	if (integer_is_word(integers, first, &word) && integer_is_word(integers, second, &word))
		return integer_add(integers, first,
				   integer_multiply(integers, choice.condition,
						    integer_subtract(integers, second, first)));
	return unknown(integers, TERM_SELECT,
		       MAX(integer_bits(integers, first), integer_bits(integers, second)),
		       choice.condition, first, second);
}

bool integer_is_choice(struct integers *integers, integer value, struct choice *choice)
{
	const struct atom_key *key = integer_key(integers, value);

	if (!key || key->name != TERM_SELECT)
		return integer_has_two_values(integers, value, choice);
	*choice = (struct choice){ key->operands[0], { key->operands[1], key->operands[2] } };
	return true;
}

integer integer_is_zero(struct integers *integers, integer value)
{
	struct choice choice;
	u64 word;

	if (integer_is_word(integers, value, &word))
		return integer_constant(integers, !word);
	if (!integer_has_two_values(integers, value, &choice))
		return unknown(integers, TERM_IS_ZERO, 1, value, 0, 0);
	for (int i = 0; i < 2; i++)
		choice.arms[i] = integer_constant(integers, is_zero(integers, choice.arms[i]));
	return choose(integers, choice);
}

integer integer_select(struct integers *integers, integer condition, integer chosen,
		       integer otherwise)
{
	integer fails = integer_is_zero(integers, condition);
	struct choice choice;

	if (!integer_has_two_values(integers, fails, &choice))
		return is_zero(integers, fails) ? chosen : otherwise;
	for (int i = 0; i < 2; i++)
		choice.arms[i] = is_zero(integers, choice.arms[i]) ? chosen : otherwise;
	return choose(integers, choice);
}

static bool is_mask_or_masked(struct integers *integers, integer value, struct choice *choice)
{
	return integer_has_two_values(integers, value, choice) ||
	       (integer_is_choice(integers, value, choice) &&
		(is_zero(integers, choice->arms[0]) || is_zero(integers, choice->arms[1])));
}

/* Code that chooses with masks comes out as the choice that it is. Or none. */
static integer by_cases(struct integers *integers, enum term_op op, integer a, integer b)
{
	struct choice own, other;

	if (!is_mask_or_masked(integers, a, &own))
		return 0;
	if (!integer_is_choice(integers, b, &other) || other.condition != own.condition)
		other.arms[0] = other.arms[1] = b;
	for (int i = 0; i < 2; i++)
		own.arms[i] = integer_bitwise(integers, op, own.arms[i], other.arms[i]);
	return choose(integers, own);
}

/* The sum of the fields that a mask keeps, or none if they are many. */
static integer keep_fields(struct integers *integers, integer value, u64 mask)
{
	unsigned int bits = integer_bits(integers, value);
	integer kept = integer_constant(integers, 0);

	if (__builtin_popcountll(mask & ~(mask << 1)) > MOST_FIELDS)
		return 0;
	mask_for_each(first, mask & ~(mask << 1)) {
		u64 gaps = ~(mask >> first);
		unsigned int width = gaps ? __builtin_ctzll(gaps) : WORD_BITS;
		integer field = integer_floor(integers, value, first);

		if (first + width < bits)
			field = integer_wrap(integers, field, width);
		kept = integer_add(integers, kept, integer_scale(integers, field, first));
	}
	return kept;
}

/* Or none. */
static integer with_constant(struct integers *integers, enum term_op op, integer value,
			     integer *constant)
{
	u64 word, own, range = low_mask(integer_bits(integers, value));

	if (!integer_is_word(integers, *constant, &word))
		return 0;
	if (integer_is_word(integers, value, &own))
		return integer_constant(integers, op == TERM_AND  ? own & word
						  : op == TERM_OR ? own | word
								  : own ^ word);
	if (op == TERM_AND) {
		*constant = integer_constant(integers, word & range);
		return keep_fields(integers, value, word & range);
	}
	if (range & ~word)
		return 0;
	return op == TERM_OR ? *constant : integer_subtract(integers, *constant, value);
}

/* If they have no bit in common, or none. */
static integer as_sum(struct integers *integers, integer a, integer b)
{
	bool are_bits = integer_bits(integers, a) == 1 && integer_bits(integers, b) == 1;

	if (are_bits)
		integer_relate_carries(integers, a, b);
	if (are_bits ? integer_bits(integers, integer_add(integers, a, b)) > 1
		     : integer_bits(integers, a) > integer_low_zeros(integers, b))
		return 0;
	return integer_wrap(integers, integer_add(integers, a, b), WORD_BITS);
}

/* a ^ (a ^ b), or none. */
static integer cancel(const struct integers *integers, integer a, integer both)
{
	const struct atom_key *key = integer_key(integers, both);

	for (int i = 0; i < 2 && key && key->name == TERM_XOR; i++)
		if (key->operands[i] == a)
			return key->operands[!i];
	return 0;
}

static integer simplify(struct integers *integers, enum term_op op, integer a, integer *b)
{
	return with_constant(integers, op, a, b) ?:
	       (op == TERM_AND ? 0 : as_sum(integers, a, *b)) ?:
	       (op == TERM_XOR ? cancel(integers, a, *b) : 0);
}

integer integer_bitwise(struct integers *integers, enum term_op op, integer a, integer b)
{
	integer made;
	unsigned int bits[2];

	if (a == b)
		return op == TERM_XOR ? integer_constant(integers, 0) : a;
	if (a > b)
		SWAP(a, b);
	made = simplify(integers, op, a, &b) ?: simplify(integers, op, b, &a) ?:
	       by_cases(integers, op, a, b) ?: by_cases(integers, op, b, a);
	bits[0] = integer_bits(integers, a);
	bits[1] = integer_bits(integers, b);
	return made
		       ?: unknown(integers, op,
				  op == TERM_AND ? MIN(bits[0], bits[1]) : MAX(bits[0], bits[1]),
				  MIN(a, b), MAX(a, b), 0);
}

integer integer_as_signed(struct integers *integers, integer value, unsigned int width)
{
	integer sign = integer_floor(integers, value, width - 1);

	return integer_subtract(integers, value, integer_scale(integers, sign, width));
}

integer integer_extend(struct integers *integers, integer value, unsigned int width)
{
	return integer_wrap(integers, integer_as_signed(integers, value, width), WORD_BITS);
}

integer integer_shift(struct integers *integers, enum term_op op, integer value, integer count)
{
	u64 places;

	if (!integer_is_word(integers, count, &places))
		return unknown(integers, op,
			       op == TERM_SHIFT_RIGHT ? integer_bits(integers, value) : WORD_BITS,
			       value, count, 0);
	if (op == TERM_SHIFT_SIGNED)
		value = integer_as_signed(integers, value, WORD_BITS);
	return integer_wrap(
		integers,
		(op == TERM_SHIFT_LEFT ? integer_scale : integer_floor)(integers, value, places),
		WORD_BITS);
}
