// SPDX-License-Identifier: GPL-2.0-or-later
#include "synth/sequence.h"

#include "code/term.h"

typedef unsigned __int128 u128;

static s64 extended(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

/* Both fit the lane. The caller cuts the result to it. */
static u64 lane_result(const struct primitive *primitive, u64 a, u64 b, u64 constant)
{
	unsigned int bits = primitive->bits, count = b & (bits - 1);

	switch (primitive->op) {
	case PRIMITIVE_ADD:
		return a + b;
	case PRIMITIVE_MULTIPLY:
		return a * b;
	case PRIMITIVE_AND:
		return a & b;
	case PRIMITIVE_OR:
		return a | b;
	case PRIMITIVE_XOR:
		return a ^ b;
	case PRIMITIVE_MIN:
		return MIN(a, b);
	case PRIMITIVE_MAX:
		return MAX(a, b);
	case PRIMITIVE_MIN_SIGNED:
		return MIN(extended(a, bits), extended(b, bits));
	case PRIMITIVE_MAX_SIGNED:
		return MAX(extended(a, bits), extended(b, bits));
	case PRIMITIVE_EQUAL:
		return -(u64)(a == b);
	case PRIMITIVE_BELOW:
		return -(u64)(a < b);
	case PRIMITIVE_GREATER:
		return -(u64)(extended(a, bits) > extended(b, bits));
	case PRIMITIVE_SUBTRACT:
		return a - b;
	case PRIMITIVE_AND_NOT:
		return ~a & b;
	case PRIMITIVE_SCALED_SUM:
		return a + b * primitive->detail + constant;
	case PRIMITIVE_SHIFT_LEFT:
		return a << count;
	case PRIMITIVE_SHIFT_RIGHT:
		return a >> count;
	case PRIMITIVE_SHIFT_SIGNED:
		return extended(a, bits) >> count;
	case PRIMITIVE_ROTATE_RIGHT:
		return a >> count | a << (-count & (bits - 1));
	case PRIMITIVE_FUNNEL:
		return a << constant | b >> (bits - constant);
	case PRIMITIVE_KEEP_LOW:
		return a & low_mask((u8)b);
	case PRIMITIVE_SET_BIT:
		return a | BIT(count);
	case PRIMITIVE_CLEAR_BIT:
		return a & ~BIT(count);
	case PRIMITIVE_FLIP_BIT:
		return a ^ BIT(count);
	case PRIMITIVE_NOT:
		return ~a;
	case PRIMITIVE_NEGATE:
		return -a;
	case PRIMITIVE_ABSOLUTE:
		return extended(a, bits) < 0 ? -a : a;
	case PRIMITIVE_ZERO_EXTEND:
		return a & low_mask(primitive->detail);
	case PRIMITIVE_SIGN_EXTEND:
		return extended(a, primitive->detail);
	case PRIMITIVE_SWAP_BYTES:
		return __builtin_bswap64(a) >> (64 - bits);
	case PRIMITIVE_CLEAR_LOWEST:
		return a & (a - 1);
	case PRIMITIVE_ISOLATE_LOWEST:
		return a & -a;
	case PRIMITIVE_MASK_TO_LOWEST:
		return a ^ (a - 1);
	case PRIMITIVE_COUNT_ONES:
		return __builtin_popcountll(a);
	case PRIMITIVE_LEADING_ZEROS:
		return a ? __builtin_clzll(a) - (64 - bits) : bits;
	default:
		return a ? (unsigned int)__builtin_ctzll(a) : bits;
	}
}

static u128 block_result(const struct primitive *primitive, u128 a, u128 b, u64 constant)
{
	unsigned int bits = primitive->bits;
	u128 result = 0;

	if (primitive->op == PRIMITIVE_WINDOW)
		return b >> 8 * constant | a << (128 - 8 * constant);
	if (primitive->op == PRIMITIVE_BYTES_LEFT)
		return a << 8 * constant;
	if (primitive->op == PRIMITIVE_BYTES_RIGHT)
		return a >> 8 * constant;
	for (unsigned int lane = 0; lane * bits < 128; lane++) {
		u128 from =
			primitive->op == PRIMITIVE_SHUFFLE
				? a >> bits * (constant >> 2 * lane & 3)
				: (lane % 2 ? b : a) >> (64 * primitive->detail + lane / 2 * bits);

		result |= (from & low_mask(bits)) << lane * bits;
	}
	return result;
}

u64 primitive_word(const struct primitive *primitive, bool has_lanes, const u64 *a, const u64 *b,
		   u64 constant, size_t word)
{
	u64 mask = low_mask(primitive->bits), result = 0;

	if (primitive->op >= PRIMITIVE_SHUFFLE)
		return block_result(primitive, (u128)a[word | 1] << 64 | a[word & ~1UL],
				    (u128)b[word | 1] << 64 | b[word & ~1UL], constant) >>
		       word % 2 * 64;
	for (unsigned int at = 0; at < (has_lanes ? 64 : 1); at += primitive->bits)
		result |= (lane_result(primitive, a[word] >> at & mask,
				       primitive->operand_count == 2 ? b[word] >> at & mask
								     : constant,
				       constant) &
			   mask)
			  << at;
	return result;
}

unsigned int sequence_size(const struct sequence *sequence)
{
	unsigned int size = 0;

	for (size_t i = 0; i < sequence->count; i++)
		size += primitive_size(sequence->steps[i].primitive, sequence->steps[i].constant);
	return size;
}

unsigned int sequence_delay(const struct sequence *sequence, const u8 *arrivals)
{
	u8 ready[SEQUENCE_VALUES] = { 0 };

	memcpy(ready, arrivals, SEQUENCE_INPUTS);
	for (size_t i = 0; i < sequence->count; i++) {
		const struct sequence_step *step = &sequence->steps[i];

		ready[SEQUENCE_INPUTS + i] =
			MAX(ready[step->a], ready[step->b]) + step->primitive->latency;
	}
	return ready[sequence->result];
}

void sequence_print(const struct sequence *sequence, struct buffer *text)
{
	for (const struct sequence_step *step = sequence->steps;
	     step < sequence->steps + sequence->count; step++)
		buffer_printf(text, "%s %u %u %" PRIx64 " ", step->primitive->name, step->a,
			      step->b, step->constant);
	buffer_printf(text, "= %u", sequence->result);
}

static bool take_number(const char **text, u64 *number)
{
	size_t digits = **text == ' ' ? strspn(*text + 1, "0123456789abcdef") : 0;

	if (!digits || digits > 2 * sizeof(u64))
		return false;
	*number = strtoull(*text, NULL, 16);
	*text += 1 + digits;
	return true;
}

/* `known` has a bit for each value that there is so far. */
static bool take_value(const char **text, u64 known, u8 *value)
{
	u64 number;

	if (!take_number(text, &number) || number >= SEQUENCE_VALUES)
		return false;
	*value = number;
	return known & BIT(number);
}

static bool take_step(const char **text, const struct vocabulary *vocabulary, u64 known,
		      struct sequence_step *step)
{
	size_t length = strcspn(*text, " \n");

	for (size_t i = 0; i < vocabulary->count; i++)
		if (strlen(vocabulary->at[i].name) == length &&
		    starts_with(*text, vocabulary->at[i].name))
			step->primitive = &vocabulary->at[i];
	*text += length;
	return step->primitive && take_value(text, known, &step->a) &&
	       take_value(text, known, &step->b) && take_number(text, &step->constant) &&
	       primitive_size(step->primitive, step->constant) &&
	       (step->primitive->operand_count == 2 || step->a == step->b) && *(*text)++ == ' ';
}

bool sequence_parse(const char *text, const struct vocabulary *vocabulary, unsigned int input_count,
		    struct sequence *sequence)
{
	u64 known = low_mask(input_count), unused = 0;

	for (*sequence = (struct sequence){ 0 }; *text != '='; sequence->count++) {
		struct sequence_step *step = sequence->steps + sequence->count;

		if (sequence->count == SEQUENCE_LENGTH ||
		    !take_step(&text, vocabulary, known, step))
			return false;
		known |= BIT(SEQUENCE_INPUTS + sequence->count);
		unused = (unused & ~BIT(step->a) & ~BIT(step->b)) |
			 BIT(SEQUENCE_INPUTS + sequence->count);
	}
	text++;
	return take_value(&text, known, &sequence->result) && (!*text || *text == '\n') &&
	       !(unused & ~BIT(sequence->result)) && sequence_size(sequence) <= SEQUENCE_LENGTH;
}
