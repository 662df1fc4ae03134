// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/meaning.h"

enum {
	NAME_OF_ARGUMENT = FIRST_FREE_NAME,
	NAME_OF_SYMBOL,
	NAME_OF_PHI,
	NAME_OF_LOAD,
	NAME_OF_UNKNOWN,
};

struct pair {
	integer low, high;
};

static integer named(const struct meaning *meaning, u64 kind, u32 number, unsigned int bits,
		     integer operand)
{
	return integer_atom(meaning->integers,
			    (struct atom_key){ (u64)number << 32 | bits << 16 | kind, { operand } },
			    bits);
}

integer meaning_argument(const struct meaning *meaning, u32 number)
{
	return named(meaning, NAME_OF_ARGUMENT, number, 64, 0);
}

integer meaning_symbol(const struct meaning *meaning, const char *name)
{
	const struct routine *routine = meaning->routine;
	u32 at = 0;

	while (at < routine->names.size && !equals(routine_name(routine, at), name))
		at += strlen(routine_name(routine, at)) + 1;
	return named(meaning, NAME_OF_SYMBOL, at, 64, 0);
}

integer meaning_load(const struct meaning *meaning, u32 epoch, integer address, unsigned int bits)
{
	return named(meaning, NAME_OF_LOAD, epoch, bits, address);
}

integer meaning_unknown(const struct meaning *meaning, u32 number, unsigned int bits)
{
	return named(meaning, NAME_OF_UNKNOWN, number, bits, 0);
}

static struct pair operand(const struct meaning *meaning, const struct statement *statement,
			   size_t index)
{
	const integer *words = meaning->values[statement->operands[index]];

	return (struct pair){ words[0], words[1] };
}

/* Modulo 2^128. A difference that may have borrowed is taken as signed, to keep its bounds. */
static integer join(struct integers *integers, struct pair pair)
{
	struct choice choice;

	if (integer_has_two_values(integers, pair.high, &choice))
		pair.high = integer_as_signed(integers, pair.high, 64);
	return integer_add(integers, pair.low, integer_scale(integers, pair.high, 64));
}

/* The words are cut to size later. */
static struct pair split(struct integers *integers, integer whole)
{
	return (struct pair){ whole, integer_floor(integers, whole, 64) };
}

static struct pair add(struct integers *integers, struct pair a, struct pair b)
{
	if (integer_bits(integers, a.low) == 1 && integer_bits(integers, b.low) == 1)
		integer_relate_carries(integers, a.low, b.low);
	return split(integers, integer_add(integers, join(integers, a), join(integers, b)));
}

static struct pair multiply(struct integers *integers, struct pair a, struct pair b)
{
	struct pair product = split(integers, integer_multiply(integers, a.low, b.low));

	product.high = integer_add(integers, product.high,
				   integer_add(integers, integer_multiply(integers, a.low, b.high),
					       integer_multiply(integers, a.high, b.low)));
	return product;
}

static struct pair bitwise(struct integers *integers, enum term_op op, struct pair a, struct pair b)
{
	return (struct pair){ integer_bitwise(integers, op, a.low, b.low),
			      integer_bitwise(integers, op, a.high, b.high) };
}

static integer shift_by(struct integers *integers, enum term_op op, integer value, u64 places)
{
	return integer_shift(integers, op, value, integer_constant(integers, places));
}

/* The word that starts `places` bits into two. */
static integer funnel(struct integers *integers, integer low, integer high, u64 places)
{
	return places ? integer_add(integers, shift_by(integers, TERM_SHIFT_RIGHT, low, places),
				    shift_by(integers, TERM_SHIFT_LEFT, high, 64 - places))
		      : low;
}

/* Word by word, as a quotient of a quotient is not known to be a quotient of the whole. */
static struct pair shift_pair(struct integers *integers, enum term_op op, struct pair value,
			      unsigned int width, u64 places)
{
	integer zero = integer_constant(integers, 0), fill = zero;

	if (op == TERM_SHIFT_LEFT && places >= 64)
		return (struct pair){ zero, shift_by(integers, op, value.low, places - 64) };
	if (op == TERM_SHIFT_LEFT)
		return places ? (struct pair){ shift_by(integers, op, value.low, places),
					       funnel(integers, value.low, value.high,
						      64 - places) }
			      : value;
	if (op == TERM_SHIFT_SIGNED) {
		value.high = integer_extend(integers, value.high, width - 64);
		fill = shift_by(integers, op, value.high, 63);
	}
	if (places >= 64)
		return (struct pair){ shift_by(integers, op, value.high, places - 64), fill };
	return (struct pair){ funnel(integers, value.low, value.high, places),
			      shift_by(integers, op, value.high, places) };
}

static struct pair shift(struct integers *integers, enum term_op op, unsigned int width,
			 struct pair value, integer count)
{
	u64 places;

	if (!integer_is_word(integers, count, &places))
		count = integer_wrap(integers, count, __builtin_ctz(width));
	else if (width > 64)
		return shift_pair(integers, op, value, width, places % width);
	else
		count = integer_constant(integers, places % width);
	if (op == TERM_SHIFT_SIGNED)
		value.low = integer_extend(integers, value.low, width);
	return (struct pair){ integer_shift(integers, op, value.low, count) };
}

static integer swap_bytes(struct integers *integers, integer value, unsigned int width)
{
	integer swapped = integer_constant(integers, 0);

	for (unsigned int first = 0; first < width; first += 8)
		swapped = integer_add(
			integers, integer_scale(integers, swapped, 8),
			integer_wrap(integers, integer_floor(integers, value, first), 8));
	return swapped;
}

static integer is_below(struct integers *integers, struct pair a, struct pair b)
{
	integer lent = integer_floor(integers, integer_subtract(integers, a.low, b.low), 64);
	integer high = integer_add(integers, integer_subtract(integers, a.high, b.high), lent);

	return integer_subtract(integers, integer_constant(integers, 0),
				integer_floor(integers, high, 64));
}

static integer differs(struct integers *integers, struct pair a, struct pair b, bool is_wide)
{
	struct pair apart =
		is_wide ? bitwise(integers, TERM_XOR, a, b)
			: (struct pair){ integer_wrap(integers,
						      integer_subtract(integers, a.low, b.low), 64),
					 integer_constant(integers, 0) };

	return integer_subtract(integers, integer_constant(integers, 1),
				integer_is_zero(integers, integer_bitwise(integers, TERM_OR,
									  apart.low, apart.high)));
}

static struct pair compute(const struct meaning *meaning, const struct statement *statement)
{
	struct integers *integers = meaning->integers;
	const struct statement *statements = meaning->routine->statements.at;
	struct pair a = operand(meaning, statement, 0), b = operand(meaning, statement, 1),
		    c = operand(meaning, statement, 2);
	u32 number = statement->number;

	switch ((enum statement_kind)statement->kind) {
	case STATEMENT_CONSTANT:
		return (struct pair){ integer_constant(integers, statement->constant[0]),
				      integer_constant(integers, statement->constant[1]) };
	case STATEMENT_ARGUMENT:
		return (struct pair){ meaning_argument(meaning, number) };
	case STATEMENT_SYMBOL:
	case STATEMENT_FAR_SYMBOL:
		return (struct pair){ meaning_symbol(meaning,
						     routine_name(meaning->routine, number)) };
	case STATEMENT_PHI:
		return (struct pair){
			named(meaning, NAME_OF_PHI, 2 * number, statement_bits(statement, 0), 0),
			named(meaning, NAME_OF_PHI, 2 * number + 1, statement_bits(statement, 1), 0)
		};
	case STATEMENT_ADD:
		return add(integers, a, b);
	case STATEMENT_SUBTRACT:
		return split(integers,
			     integer_subtract(integers, join(integers, a), join(integers, b)));
	case STATEMENT_MULTIPLY:
		return multiply(integers, a, b);
	case STATEMENT_AND:
		return bitwise(integers, TERM_AND, a, b);
	case STATEMENT_OR:
		return bitwise(integers, TERM_OR, a, b);
	case STATEMENT_XOR:
		return bitwise(integers, TERM_XOR, a, b);
	case STATEMENT_SHIFT_LEFT:
		return shift(integers, TERM_SHIFT_LEFT, statement->width, a, b.low);
	case STATEMENT_SHIFT_RIGHT:
		return shift(integers, TERM_SHIFT_RIGHT, statement->width, a, b.low);
	case STATEMENT_SHIFT_SIGNED:
		return shift(integers, TERM_SHIFT_SIGNED, statement->width, a, b.low);
	case STATEMENT_SWAP_BYTES:
		return (struct pair){ swap_bytes(integers, a.low, statement->width) };
	case STATEMENT_RESIZE:
		return a;
	case STATEMENT_IS_BELOW:
		return (struct pair){ is_below(integers, a, b) };
	case STATEMENT_DIFFERS:
		return (struct pair){ differs(integers, a, b,
					      statements[statement->operands[0]].width > 64) };
	case STATEMENT_SELECT:
		return (struct pair){ integer_select(integers, a.low, b.low, c.low),
				      integer_select(integers, a.low, b.high, c.high) };
	case STATEMENT_LOAD:
		return (struct pair){ meaning_load(meaning, meaning->epochs[statement - statements],
						   a.low, statement->width) };
	default:
		return (struct pair){ 0 };
	}
}

static integer cut_to_size(struct integers *integers, integer value, unsigned int bits)
{
	if (!bits || !value)
		return integer_constant(integers, 0);
	return integer_wrap(integers, integer_wrap(integers, value, bits), 64);
}

struct meaning meaning_of(const struct routine *routine)
{
	size_t count = routine->statements.count;
	struct meaning meaning = { routine, integers_create(), xcalloc(count, sizeof(struct pair)),
				   xcalloc(count, sizeof(u32)) };
	u32 epoch = 0;

	for (size_t i = 0; i < count; i++) {
		const struct statement *statement = &routine->statements.at[i];
		struct pair value;

		meaning.epochs[i] = epoch;
		value = compute(&meaning, statement);
		meaning.values[i][0] =
			cut_to_size(meaning.integers, value.low, statement_bits(statement, 0));
		meaning.values[i][1] =
			cut_to_size(meaning.integers, value.high, statement_bits(statement, 1));
		epoch += statement->kind == STATEMENT_STORE || statement_ends_block(statement);
	}
	return meaning;
}

void meaning_free(struct meaning *meaning)
{
	integers_free(meaning->integers);
	free(meaning->values);
	free(meaning->epochs);
}
