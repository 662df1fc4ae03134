// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/verify/expression.h"

#include "base/random.h"

typedef unsigned __int128 u128;

static struct value constant(struct terms *terms, u64 word)
{
	return (struct value){ term_constant(terms, word), word };
}

static struct value cut(struct terms *terms, struct value value, unsigned int width)
{
	return (struct value){ term_truncate(terms, value.term, width),
			       value.word & low_mask(width) };
}

static struct value pick(struct terms *terms, struct random *random, const struct value *values,
			 size_t count)
{
	u64 power = BIT(random_below(random, 64));
	const u64 constants[] = { 0,	     1,		 -1,
				  255,	     UINT32_MAX, power,
				  power - 1, -power,	 random_next(random) };

	if (!random_below(random, 5))
		return constant(terms, constants[random_below(random, ARRAY_SIZE(constants))]);
	return values[count - 1 - random_below(random, random_below(random, 2) ? count : 3)];
}

static struct value binary(struct terms *terms, enum term_op op, struct value a, struct value b)
{
	unsigned int places = b.word % 64;
	const u64 words[] = { [TERM_XOR] = a.word ^ b.word,
			      [TERM_AND] = a.word & b.word,
			      [TERM_OR] = a.word | b.word,
			      [TERM_PRODUCT] = a.word * b.word,
			      [TERM_PRODUCT_HIGH] = (u128)a.word * b.word >> 64,
			      [TERM_SHIFT_LEFT] = a.word << places,
			      [TERM_SHIFT_RIGHT] = a.word >> places,
			      [TERM_SHIFT_SIGNED] = (s64)a.word >> places };

	b = op >= TERM_SHIFT_LEFT ? cut(terms, b, 6) : b;
	return (struct value){ term_binary(terms, op, a.term, b.term), words[op] };
}

static struct value carry(struct terms *terms, bool borrows, unsigned int width, struct value a,
			  struct value b, struct value in)
{
	a = cut(terms, a, width);
	b = cut(terms, b, width);
	in = cut(terms, in, 1);
	if (borrows)
		return (struct value){ term_borrow(terms, width, a.term, b.term, in.term),
				       a.word < (u128)b.word + in.word };
	return (struct value){ term_carry(terms, width, a.term, b.term, in.term),
			       ((u128)a.word + b.word + in.word) >> width };
}

static struct value rotation(struct terms *terms, unsigned int width, struct value a,
			     struct value count)
{
	a = cut(terms, a, width);
	count = cut(terms, count, __builtin_ctz(width));
	return (struct value){ term_rotate(terms, width, a.term, count.term),
			       (((u128)a.word << width | a.word) >> (width - count.word)) &
				       low_mask(width) };
}

static struct value draw(struct terms *terms, struct random *random, const struct value *values,
			 size_t count)
{
	struct value a = pick(terms, random, values, count), b = pick(terms, random, values, count);
	struct value c = pick(terms, random, values, count);
	unsigned int width = random_below(random, 3) ? 8 << random_below(random, 4) : 64,
		     first = width * random_below(random, 64 / width);
	u64 factor = random_below(random, 4) ? 1 - 2 * random_below(random, 2)
					     : BIT(random_below(random, 64));
	unsigned int choice = random_below(random, 22);

	b = choice >= 15 && random_below(random, 2)
		    ? constant(terms, random_below(random, 16) * (factor == 1 ? 8 : 3))
		    : b;
	switch (choice) {
	case 0 ... 3:
		return (struct value){ term_add(terms, width, a.term, b.term, factor),
				       (a.word + b.word * factor) & low_mask(width) };
	case 4 ... 6:
		return carry(terms, factor != 1, width, a, b, c);
	case 7:
		return (struct value){ term_extend(terms, a.term, width),
				       (s64)(a.word << (64 - width)) >> (64 - width) };
	case 8:
		return (struct value){ term_field(terms, a.term, first, width),
				       a.word >> first & low_mask(width) };
	case 9:
		b = cut(terms, b, width);
		return (struct value){ term_insert(terms, a.term, first, width, b.term),
				       (a.word & ~(low_mask(width) << first)) | b.word << first };
	case 10:
		return factor == 1 ? (struct value){ term_count_ones(terms, a.term),
						     __builtin_popcountll(a.word) }
				   : (struct value){ term_is_zero(terms, a.term), !a.word };
	case 11:
		return (struct value){ term_select(terms, a.term, b.term, c.term),
				       a.word ? b.word : c.word };
	case 12 ... 14:
		return binary(terms, TERM_XOR + choice - 12, a, b);
	case 15 ... 19:
		return binary(terms, TERM_PRODUCT + choice - 15, a, b);
	case 20:
		return rotation(terms, width, a, b);
	default:
		return cut(terms, a, 1 + random_below(random, 64));
	}
}

void expression_draw(struct terms *terms, struct evaluation *inputs, u64 seed, struct value *values,
		     size_t count)
{
	static const u8 bits[EXPRESSION_VARIABLES] = { 1, 64, 32, 64 };
	struct random random = { seed };

	for (size_t i = 0; i < EXPRESSION_VARIABLES; i++) {
		values[i].term = term_stable(terms, i, bits[i]);
		values[i].word = evaluation_of(inputs, values[i].term);
	}
	for (size_t i = EXPRESSION_VARIABLES; i < count; i++)
		values[i] = draw(terms, &random, values, i);
}
