// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/term_integer.h"

void translation_set(struct translation *translation, term variable, integer value)
{
	while (translation->words.count <= variable)
		vec_add(&translation->words);
	translation->words.at[variable] = value;
}

void translation_free(struct translation *translation)
{
	vec_free(&translation->words);
}

static integer signed_constant(struct integers *integers, u64 value)
{
	return (s64)value >= 0 ? integer_constant(integers, value)
			       : integer_subtract(integers, integer_constant(integers, 0),
						  integer_constant(integers, -value));
}

static integer operand(struct translation *translation, term value, size_t index)
{
	return translation_of(translation, term_operands(translation->terms, value)[index].term);
}

/* Of a TERM_SUM or a TERM_HIGH, before it is cut or divided. */
static integer whole_sum(struct translation *translation, term value)
{
	struct integers *integers = translation->meaning->integers;
	const struct terms *terms = translation->terms;
	integer sum = signed_constant(integers, term_node(terms, value)->constant);

	for (size_t i = 0; i < term_node(terms, value)->count; i++) {
		struct term_operand addend = term_operands(terms, value)[i];
		integer own =
			term_node(terms, addend.term)->op == TERM_HIGH
				? integer_floor(integers, whole_sum(translation, addend.term), 64)
				: translation_of(translation, addend.term);

		sum = integer_add(
			integers, sum,
			integer_multiply(integers, own, signed_constant(integers, addend.factor)));
	}
	return sum;
}

static integer bitwise(struct translation *translation, term value)
{
	struct integers *integers = translation->meaning->integers;
	const struct term_node *node = term_node(translation->terms, value);
	integer all = operand(translation, value, 0);

	for (size_t i = 1; i < node->count; i++)
		all = integer_bitwise(integers, node->op, all, operand(translation, value, i));
	return node->constant == (node->op == TERM_AND ? UINT64_MAX : 0)
		       ? all
		       : integer_bitwise(integers, node->op, all,
					 integer_constant(integers, node->constant));
}

static integer rotated(struct integers *integers, integer value, unsigned int width, u64 places)
{
	return integer_add(integers,
			   integer_wrap(integers, integer_scale(integers, value, places), width),
			   integer_floor(integers, value, width - places));
}

static integer translate(struct translation *translation, term value)
{
	struct integers *integers = translation->meaning->integers;
	const struct term_node *node = term_node(translation->terms, value);
	bool is_binary = node->op >= TERM_PRODUCT && node->op <= TERM_ROTATE;
	integer a = is_binary ? operand(translation, value, 0) : 0;
	integer b = is_binary ? operand(translation, value, 1) : 0;
	u64 places;

	switch (node->op) {
	case TERM_CONSTANT:
		return integer_constant(integers, node->constant);
	case TERM_SUM:
		return integer_wrap(integers, whole_sum(translation, value), node->width);
	case TERM_HIGH:
		return integer_floor(integers, whole_sum(translation, value), 64);
	case TERM_XOR:
	case TERM_AND:
	case TERM_OR:
		return bitwise(translation, value);
	case TERM_PRODUCT:
		return integer_multiply(integers, a, b);
	case TERM_PRODUCT_HIGH:
		return integer_floor(integers, integer_multiply(integers, a, b), 64);
	case TERM_SHIFT_LEFT:
	case TERM_SHIFT_RIGHT:
	case TERM_SHIFT_SIGNED:
		return integer_shift(integers, node->op, a, b);
	case TERM_EXTEND:
		return integer_extend(integers, operand(translation, value, 0), node->width);
	case TERM_IS_ZERO:
		return integer_is_zero(integers, operand(translation, value, 0));
	case TERM_SELECT:
		a = operand(translation, value, 0);
		b = operand(translation, value, 1);
		return integer_select(integers, a, b, operand(translation, value, 2));
	default:
		if (node->op == TERM_ROTATE && integer_is_word(integers, b, &places))
			return rotated(integers, a, node->width, places % node->width);
		return meaning_unknown(translation->meaning, value, node->bits);
	}
}

integer translation_of(struct translation *translation, term value)
{
	if (value >= translation->words.count || !translation->words.at[value])
		translation_set(translation, value,
				integer_wrap(translation->meaning->integers,
					     translate(translation, value), 64));
	return translation->words.at[value];
}
