// SPDX-License-Identifier: GPL-2.0-or-later
/* Shifts, rotations, and the instructions that test, count and pick bits. */
#include "target/x86/semantics_step.h"

#define ZERO_AND_SIGN (REG(FLAG_ZERO) | REG(FLAG_SIGN))

enum direction {
	LEFT,
	RIGHT,
	SIGNED
};

struct shift {
	term value, count, result;
	bool is_rotation;
};

static term low_bits_of(struct step *step, unsigned int index, unsigned int bits)
{
	const ZydisDecodedOperand *operand = step->operands[index];

	/* From the whole register, so that cl and rcx give one term. */
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return step_input(step, step_get(step, zydis_register(operand->reg.value), bits));
	return step_input(step, term_truncate(step->terms, step_read(step, operand), bits));
}

static term count_in(struct step *step, unsigned int index)
{
	return low_bits_of(step, index, step->width == 64 ? 6 : 5);
}

/* constant + factor * count, as a count. */
static term recount(struct step *step, u64 constant, u64 factor, term count)
{
	return term_sum(step->terms, 6, constant, &(struct term_operand){ factor, count }, 1);
}

static term bit_of(struct step *step, term value, term number)
{
	return term_truncate(step->terms, step_binary(step, TERM_SHIFT_RIGHT, value, number), 1);
}

static term shifted(struct step *step, enum direction direction, term value, term count)
{
	if (direction == RIGHT)
		return step_binary(step, TERM_SHIFT_RIGHT, value, count);
	if (direction == LEFT && term_is_constant(step->terms, count))
		return step_scale(step, step->width, value,
				  BIT(term_node(step->terms, count)->constant));
	if (direction == LEFT)
		value = step_binary(step, TERM_SHIFT_LEFT, value, count);
	else
		value = step_binary(step, TERM_SHIFT_SIGNED,
				    term_extend(step->terms, value, step->width), count);
	return term_truncate(step->terms, value, step->width);
}

static term rotated(struct step *step, term value, term count)
{
	return term_rotate(step->terms, step->width, value,
			   step_scale(step, __builtin_ctz(step->width), count,
				      step->meaning->variant == LEFT ? 1 : -1));
}

static term shifted_out(struct step *step, const struct shift *shift)
{
	enum direction direction = step->meaning->variant;
	term value = shift->value, bit;

	if (shift->is_rotation)
		return direction == LEFT ? term_truncate(step->terms, shift->result, 1)
					 : step_sign(step, shift->result);
	if (direction == SIGNED)
		value = term_extend(step->terms, value, step->width);
	bit = bit_of(step, value,
		     direction == LEFT ? recount(step, step->width, -1, shift->count)
				       : recount(step, -1, 1, shift->count));
	if (direction == SIGNED || step->width >= 32)
		return bit;
	value = step_undefined(step, FLAG_CARRY);
	return term_select(
		step->terms,
		step_with(step, TERM_SHIFT_RIGHT, shift->count, __builtin_ctz(step->width)), value,
		bit);
}

/* For a count other than 0. */
static term shift_flag(struct step *step, const struct shift *shift, unsigned int flag)
{
	term sign_changed, undefined;

	if (flag == FLAG_CARRY)
		return shifted_out(step, shift);
	if (flag != FLAG_ADJUST && flag != FLAG_OVERFLOW)
		return step_result_flag(step, flag, shift->result);
	undefined = step_undefined(step, flag);
	if (flag == FLAG_ADJUST)
		return undefined;
	sign_changed = step_sign(step, step_binary(step, TERM_XOR, shift->value, shift->result));
	return term_select(step->terms, step_with(step, TERM_XOR, shift->count, 1), undefined,
			   sign_changed);
}

static void finish_shift(struct step *step, const struct shift *shift)
{
	bool always_shifts = term_is_constant(step->terms, shift->count) &&
			     term_node(step->terms, shift->count)->constant;

	regset_for_each(flag, step->insn->writes & step->wanted) {
		term value = shift_flag(step, shift, flag);

		step_set_flag(step, flag,
			      always_shifts ? value
					    : term_select(step->terms, shift->count, value,
							  symbolic_flag(step->cpu, flag)));
	}
	step_result(step, shift->result);
}

static void shift(struct step *step)
{
	term value = step_source(step, 0), count = count_in(step, 1);

	finish_shift(step, &(struct shift){ value, count,
					    shifted(step, step->meaning->variant, value, count) });
}

static void rotate(struct step *step)
{
	term value = step_source(step, 0), count = count_in(step, 1);

	finish_shift(step, &(struct shift){ value, count, rotated(step, value, count), true });
}

static void shift_without_flags(struct step *step)
{
	term value = step_source(step, 1);

	step_result(step, shifted(step, step->meaning->variant, value, count_in(step, 2)));
}

static void rotate_without_flags(struct step *step)
{
	term value = step_source(step, 1);

	step_result(step, rotated(step, value, count_in(step, 2)));
}

static void shift_double(struct step *step)
{
	enum direction direction = step->meaning->variant;
	term value = step_source(step, 0), filler = step_source(step, 1), count = count_in(step, 2);
	term result;

	if (value == filler) {
		result = rotated(step, value, count);
	} else {
		filler = shifted(step, direction == LEFT ? RIGHT : LEFT, filler,
				 recount(step, step->width, -1, count));
		result = step_binary(step, TERM_OR, shifted(step, direction, value, count), filler);
		result = term_select(step->terms, count, result, value);
	}
	finish_shift(step, &(struct shift){ value, count, result });
}

/* Shifting 16 bits any further leaves the result and the flags undefined. */
static bool stays_in_width(const struct step *step)
{
	return step->width > 16 || (step->immediate && !step_fixup(step, true) &&
				    step->immediate->imm.value.u % 32 <= 16);
}

/* In memory, a number in a register reaches any byte. */
static bool stays_in_operand(const struct step *step)
{
	return step->operands[0]->type == ZYDIS_OPERAND_TYPE_REGISTER || step->immediate;
}

/* The variant is the operation that changes the bit, if any does. */
static void test_bit(struct step *step)
{
	enum term_op op = step->meaning->variant;
	term value = step_source(step, 0),
	     number = low_bits_of(step, 1, __builtin_ctz(step->width));
	term mask;

	step_set_flag(step, FLAG_CARRY, bit_of(step, value, number));
	if (!op)
		return;
	mask = shifted(step, LEFT, step_constant(step, 1), number);
	step_result(step, step_binary(step, op, value,
				      op == TERM_AND ? step_not(step, mask, step->width) : mask));
}

static void swap_bytes(struct step *step)
{
	term value = step_source(step, step->count - 1), result = step_constant(step, 0);

	for (unsigned int at = 0; at < step->width; at += 8)
		result = step_binary(step, TERM_OR, result,
				     step_scale(step, 64, term_field(step->terms, value, at, 8),
						BIT(step->width - 8 - at)));
	step_result(step, term_truncate(step->terms, result, step->width));
}

static bool is_wide(const struct step *step)
{
	return step->width >= 32;
}

static void count_ones(struct step *step)
{
	term value = step_source(step, 1);

	step_clear_flags(step, ALL_FLAGS & ~REG(FLAG_ZERO));
	step_set_result_flags(step, REG(FLAG_ZERO), value);
	step_result(step, term_count_ones(step->terms, value));
}

static term less_one(struct step *step, term value)
{
	return term_sum(step->terms, step->width, -1, &(struct term_operand){ 1, value }, 1);
}

static void count_zeros(struct step *step)
{
	term value = step_source(step, 1), others = value, result;

	if (step->meaning->variant == LEFT)
		for (unsigned int places = 1; places < step->width; places *= 2)
			others = step_binary(step, TERM_OR, others,
					     step_with(step, TERM_SHIFT_RIGHT, others, places));
	else
		others =
			step_binary(step, TERM_OR, value, step_scale(step, step->width, value, -1));
	result = term_count_ones(step->terms, step_not(step, others, step->width));
	step_set_flag(step, FLAG_CARRY, term_is_zero(step->terms, value));
	step_set_result_flags(step, REG(FLAG_ZERO), result);
	step_result(step, result);
}

static void finish_picking(struct step *step, regset cleared, regset tested, term result)
{
	step_clear_flags(step, cleared | REG(FLAG_OVERFLOW));
	step_set_result_flags(step, tested, result);
	step_result(step, result);
}

static void and_not(struct step *step)
{
	term inverse = step_not(step, step_source(step, 1), step->width);

	finish_picking(step, REG(FLAG_CARRY), ZERO_AND_SIGN,
		       step_binary(step, TERM_AND, inverse, step_source(step, 2)));
}

static void isolate_lowest(struct step *step)
{
	term value = step_source(step, 1);

	step_set_flag(step, FLAG_CARRY, step_is_set(step, value));
	finish_picking(
		step, 0, ZERO_AND_SIGN,
		step_binary(step, TERM_AND, value, step_scale(step, step->width, value, -1)));
}

static void combine_with_predecessor(struct step *step)
{
	term value = step_source(step, 1);

	step_set_flag(step, FLAG_CARRY, term_is_zero(step->terms, value));
	finish_picking(step, 0, ZERO_AND_SIGN,
		       step_binary(step, step->meaning->variant, value, less_one(step, value)));
}

/* Not 0 if a bit's number lies beyond the width. */
static term excess_of(struct step *step, term number)
{
	return step_with(step, TERM_SHIFT_RIGHT, number, __builtin_ctz(step->width));
}

static term keep_low(struct step *step, term value, term count)
{
	term places = term_truncate(step->terms, count, __builtin_ctz(step->width));
	term mask = less_one(step, shifted(step, LEFT, step_constant(step, 1), places));
	term kept = step_binary(step, TERM_AND, value, mask);

	return term_select(step->terms, excess_of(step, count), value, kept);
}

static void zero_high(struct step *step)
{
	term value = step_source(step, 1), count = low_bits_of(step, 2, 8);

	step_set_flag(step, FLAG_CARRY, step_is_set(step, excess_of(step, count)));
	finish_picking(step, 0, ZERO_AND_SIGN, keep_low(step, value, count));
}

static void extract_field(struct step *step)
{
	term value = step_source(step, 1), control = low_bits_of(step, 2, 16);
	term first = term_truncate(step->terms, control, 8), zero = step_constant(step, 0);

	value = shifted(step, RIGHT, value,
			term_truncate(step->terms, first, __builtin_ctz(step->width)));
	value = term_select(step->terms, excess_of(step, first), zero, value);
	finish_picking(step, REG(FLAG_CARRY), REG(FLAG_ZERO),
		       keep_low(step, value, term_field(step->terms, control, 8, 8)));
}

const struct meaning x86_bit_meanings[MNEMONIC_LIMIT] = {
	[MNEMONIC(SHL)] = { shift, LEFT },
	[MNEMONIC(SHR)] = { shift, RIGHT },
	[MNEMONIC(SAR)] = { shift, SIGNED },
	[MNEMONIC(SHLX)] = { shift_without_flags, LEFT },
	[MNEMONIC(SHRX)] = { shift_without_flags, RIGHT },
	[MNEMONIC(SARX)] = { shift_without_flags, SIGNED },
	[MNEMONIC(ROL)] = { rotate, LEFT },
	[MNEMONIC(ROR)] = { rotate, RIGHT },
	[MNEMONIC(RORX)] = { rotate_without_flags, RIGHT },
	[MNEMONIC(SHLD)] = { shift_double, LEFT, .applies = stays_in_width },
	[MNEMONIC(SHRD)] = { shift_double, RIGHT, .applies = stays_in_width },

	[MNEMONIC(BT)] = { test_bit, .applies = stays_in_operand },
	[MNEMONIC(BTS)] = { test_bit, TERM_OR, .applies = stays_in_operand },
	[MNEMONIC(BTR)] = { test_bit, TERM_AND, .applies = stays_in_operand },
	[MNEMONIC(BTC)] = { test_bit, TERM_XOR, .applies = stays_in_operand },
	[MNEMONIC(BSWAP)] = { swap_bytes, .applies = is_wide },
	[MNEMONIC(MOVBE)] = { swap_bytes },
	[MNEMONIC(POPCNT)] = { count_ones },
	[MNEMONIC(LZCNT)] = { count_zeros, LEFT },
	[MNEMONIC(TZCNT)] = { count_zeros, RIGHT },

	[MNEMONIC(ANDN)] = { and_not },
	[MNEMONIC(BLSI)] = { isolate_lowest },
	[MNEMONIC(BLSR)] = { combine_with_predecessor, TERM_AND },
	[MNEMONIC(BLSMSK)] = { combine_with_predecessor, TERM_XOR },
	[MNEMONIC(BZHI)] = { zero_high },
	[MNEMONIC(BEXTR)] = { extract_field },
};
