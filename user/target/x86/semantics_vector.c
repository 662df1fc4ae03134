// SPDX-License-Identifier: GPL-2.0-or-later
/* Vector instructions without a mask. A lane is an element, and a block is 128 bits. */
#include "target/x86/semantics_step.h"

enum lane_op {
	ADD,
	SUBTRACT,
	MULTIPLY,
	MULTIPLY_HALVES,
	EQUAL,
	GREATER,
	AND,
	AND_NOT,
	OR,
	XOR,
	SHIFT_LEFT,
	SHIFT_RIGHT,
	SHIFT_SIGNED,
	ROTATE_LEFT,
	ROTATE_RIGHT,
};

static unsigned int immediate_of(const struct step *step)
{
	return (u8)step->immediate->imm.value.u;
}

static term lane_of(struct step *step, const struct vector *vector, unsigned int bits,
		    unsigned int lane)
{
	return term_field(step->terms, vector->words[lane * bits / 64], lane * bits % 64, bits);
}

/* The vector starts without terms, and each lane is put once. */
static void put_lane(struct step *step, struct vector *vector, unsigned int bits, unsigned int lane,
		     term value)
{
	term *word = &vector->words[lane * bits / 64];

	if (lane * bits % 64)
		value = step_scale(step, 64, value, BIT(lane * bits % 64));
	*word = *word ? step_binary(step, TERM_OR, *word, value) : value;
}

static struct vector repeated(struct step *step, const ZydisDecodedOperand *operand,
			      unsigned int bits)
{
	struct vector part = step_read_vector(step, operand, bits), whole = { 0 };

	if (bits < 64) {
		for (unsigned int lane = 0; lane < 64 / bits; lane++)
			put_lane(step, &whole, bits, lane, part.words[0]);
		part = whole;
	}
	for (unsigned int i = 0; i < REGISTER_WORDS; i++)
		whole.words[i] = part.words[i % MAX(bits / 64, 1)];
	return whole;
}

/* Counted from the last, since the older encodings use the destination as the first source. */
static const ZydisDecodedOperand *from_end(const struct step *step, unsigned int back)
{
	return step->operands[step->count - 1 - back];
}

static struct vector source(struct step *step, unsigned int back)
{
	const ZydisDecodedOperand *operand = from_end(step, back);

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && step->decoded.head.avx.broadcast.mode)
		return repeated(step, operand, operand->size);
	return step_read_vector(step, operand, step->width);
}

static void finish(struct step *step, const struct vector *result)
{
	step_write_vector(step, step->operands[0], result);
}

static void move(struct step *step)
{
	struct vector value = source(step, 0);

	finish(step, &value);
}

static void move_low(struct step *step)
{
	struct vector value = step_read_vector(step, from_end(step, 0), step->meaning->bits);

	value.words[1] = step_constant(step, 0);
	finish(step, &value);
}

static void replace_lane(struct step *step, unsigned int lane)
{
	unsigned int bits = step->meaning->bits, first = lane * bits % step->width;
	struct vector result = source(step, 1);
	struct vector part = step_read_vector(step, from_end(step, 0), bits);
	term *word = &result.words[first / 64];

	if (bits < 64)
		*word = term_insert(step->terms, *word, first % 64, bits, part.words[0]);
	else
		memcpy(word, part.words, bits / 64 * sizeof(term));
	finish(step, &result);
}

static void move_scalar(struct step *step)
{
	if (operand_is_vector(step->operands[0]) && operand_is_vector(from_end(step, 0)))
		replace_lane(step, 0);
	else
		move_low(step);
}

static void insert(struct step *step)
{
	replace_lane(step, immediate_of(step));
}

static void extract(struct step *step)
{
	unsigned int bits = step->meaning->bits, whole = operand_bits(step->operands[1]);
	unsigned int lane = immediate_of(step) % (whole / bits);
	struct vector value = step_read_vector(step, step->operands[1], whole), result = { 0 };

	if (bits < 64)
		result.words[0] = lane_of(step, &value, bits, lane);
	else
		memcpy(result.words, &value.words[lane * bits / 64], bits / 64 * sizeof(term));
	finish(step, &result);
}

static void broadcast(struct step *step)
{
	struct vector result = repeated(step, from_end(step, 0), step->meaning->bits);

	finish(step, &result);
}

static void zero_from(struct step *step)
{
	term zero = step_constant(step, 0);

	for (unsigned int reg = XMM0; reg < XMM16; reg++)
		for (unsigned int i = step->meaning->bits / 64; i < REGISTER_WORDS; i++)
			step->cpu->registers[reg][i] = zero;
}

static term is_greater(struct step *step, unsigned int bits, term a, term b)
{
	a = step_with(step, TERM_XOR, a, BIT(bits - 1));
	b = step_with(step, TERM_XOR, b, BIT(bits - 1));
	return term_borrow(step->terms, bits, b, a, step_constant(step, 0));
}

static term combine(struct step *step, term a, term b)
{
	unsigned int bits = step->meaning->bits;
	struct terms *terms = step->terms;

	switch (step->meaning->variant) {
	case ADD:
		return term_add(terms, bits, a, b, 1);
	case SUBTRACT:
		return term_add(terms, bits, a, b, -1);
	case MULTIPLY:
		return term_truncate(terms, step_binary(step, TERM_PRODUCT, a, b), bits);
	case MULTIPLY_HALVES:
		a = term_truncate(terms, a, 32);
		return step_binary(step, TERM_PRODUCT, a, term_truncate(terms, b, 32));
	case EQUAL:
		return step_scale(step, bits,
				  term_is_zero(terms, step_binary(step, TERM_XOR, a, b)), -1);
	case GREATER:
		return step_scale(step, bits, is_greater(step, bits, a, b), -1);
	case AND:
		return step_binary(step, TERM_AND, a, b);
	case AND_NOT:
		return step_binary(step, TERM_AND, step_not(step, a, bits), b);
	case OR:
		return step_binary(step, TERM_OR, a, b);
	default:
		return step_binary(step, TERM_XOR, a, b);
	}
}

static void combine_lanes(struct step *step)
{
	struct vector a = source(step, 1), b = source(step, 0), result = { 0 };
	unsigned int bits = step->meaning->bits;

	for (unsigned int lane = 0; lane < step->width / bits; lane++) {
		term first = lane_of(step, &a, bits, lane);

		put_lane(step, &result, bits, lane,
			 combine(step, first, lane_of(step, &b, bits, lane)));
	}
	finish(step, &result);
}

static term shift(struct step *step, term value, unsigned int count)
{
	unsigned int bits = step->meaning->bits;
	struct terms *terms = step->terms;

	switch (step->meaning->variant) {
	case SHIFT_LEFT:
		return step_scale(step, bits, value, count < bits ? BIT(count) : 0);
	case SHIFT_RIGHT:
		return count < bits ? step_with(step, TERM_SHIFT_RIGHT, value, count)
				    : step_constant(step, 0);
	case SHIFT_SIGNED:
		value = step_with(step, TERM_SHIFT_SIGNED, term_extend(terms, value, bits),
				  MIN(count, bits - 1));
		return term_truncate(terms, value, bits);
	case ROTATE_LEFT:
		return term_rotate(terms, bits, value, step_constant(step, count % bits));
	default:
		return term_rotate(terms, bits, value, step_constant(step, -count % bits));
	}
}

static void shift_lanes(struct step *step)
{
	struct vector value = source(step, 0), result = { 0 };
	unsigned int bits = step->meaning->bits;

	for (unsigned int lane = 0; lane < step->width / bits; lane++)
		put_lane(step, &result, bits, lane,
			 shift(step, lane_of(step, &value, bits, lane), immediate_of(step)));
	finish(step, &result);
}

/* In each block, the 16 bytes from `first` on of the low block, the high one, and zeros. */
static void take_window(struct step *step, const struct vector *low, const struct vector *high,
			unsigned int first)
{
	unsigned int places = 8 * (first % 8);
	term zero = step_constant(step, 0);
	struct vector result = { 0 };

	for (unsigned int i = 0; i < step->width / 64; i++) {
		unsigned int block = i & ~1u, at = MIN(first / 8 + i % 2, 4);
		term row[] = { low->words[block] ?: zero,
			       low->words[block + 1] ?: zero,
			       high->words[block] ?: zero,
			       high->words[block + 1] ?: zero,
			       zero,
			       zero };
		term rest = step_with(step, TERM_SHIFT_RIGHT, row[at], places);

		result.words[i] =
			places ? step_binary(step, TERM_OR, rest,
					     step_scale(step, 64, row[at + 1], BIT(64 - places)))
			       : rest;
	}
	finish(step, &result);
}

static void shift_bytes(struct step *step)
{
	struct vector value = source(step, 0), zeros = { 0 };
	unsigned int count = MIN(immediate_of(step), 16);

	if (step->meaning->variant == SHIFT_LEFT)
		take_window(step, &zeros, &value, 16 - count);
	else
		take_window(step, &value, &zeros, count);
}

static void align_bytes(struct step *step)
{
	struct vector high = source(step, 1), low = source(step, 0);

	take_window(step, &low, &high, immediate_of(step));
}

static void permute_fours(struct step *step)
{
	struct vector value = source(step, 0), result = { 0 };
	unsigned int bits = step->meaning->bits;

	for (unsigned int lane = 0; lane < step->width / bits; lane++)
		put_lane(step, &result, bits, lane,
			 lane_of(step, &value, bits,
				 lane / 4 * 4 + (immediate_of(step) >> lane % 4 * 2 & 3)));
	finish(step, &result);
}

/* The variant is the half of each block that it takes. */
static void interleave(struct step *step)
{
	struct vector sources[2], result = { 0 };
	unsigned int bits = step->meaning->bits, lanes = 128 / bits;

	sources[0] = source(step, 1);
	sources[1] = source(step, 0);
	for (unsigned int lane = 0; lane < step->width / bits; lane++)
		put_lane(step, &result, bits, lane,
			 lane_of(step, &sources[lane % 2], bits,
				 lane / lanes * lanes + step->meaning->variant * lanes / 2 +
					 lane % lanes / 2));
	finish(step, &result);
}

static void blend(struct step *step)
{
	struct vector a = source(step, 1), b = source(step, 0), result = { 0 };

	for (unsigned int i = 0; i < step->width / 64; i++) {
		const struct vector *low = immediate_of(step) >> 2 * i & 1 ? &b : &a;
		const struct vector *high = immediate_of(step) >> 2 * i & 2 ? &b : &a;

		if (low == high) {
			result.words[i] = low->words[i];
		} else {
			put_lane(step, &result, 32, 2 * i, lane_of(step, low, 32, 2 * i));
			put_lane(step, &result, 32, 2 * i + 1, lane_of(step, high, 32, 2 * i + 1));
		}
	}
	finish(step, &result);
}

static void permute_blocks(struct step *step)
{
	struct vector a = source(step, 1), b = source(step, 0), result = { 0 };

	for (unsigned int i = 0; i < 4; i++) {
		unsigned int choice = immediate_of(step) >> i / 2 * 4;

		result.words[i] = choice & 8
					  ? step_constant(step, 0)
					  : (choice & 2 ? &b : &a)->words[choice % 2 * 2 + i % 2];
	}
	finish(step, &result);
}

/* A truth table with one input fixed. Input 0 is the lowest bit of a row's number. */
static u8 cofactor(u8 table, unsigned int input, bool value)
{
	static const u8 rows[] = { 0xaa, 0xcc, 0xf0 };
	u8 kept = table & (value ? rows[input] : ~rows[input]);

	return kept | (value ? kept >> BIT(input) : kept << BIT(input));
}

/* Peels off one input at a time where it can, which gives the term of two plain instructions. */
static term from_table(struct step *step, u8 table, const term inputs[3])
{
	term if_set, if_clear;

	if (!table || table == UINT8_MAX)
		return step_constant(step, table ? UINT64_MAX : 0);
	for (unsigned int i = 0; i < 3; i++) {
		u8 clear = cofactor(table, i, false), set = cofactor(table, i, true);

		if ((clear ^ set) == UINT8_MAX)
			return step_binary(step, TERM_XOR, inputs[i],
					   from_table(step, clear, inputs));
		if (!clear || set == UINT8_MAX)
			return step_binary(step, clear ? TERM_OR : TERM_AND, inputs[i],
					   from_table(step, clear ?: set, inputs));
		if (!set || clear == UINT8_MAX) {
			term rest = from_table(step, set ?: clear, inputs);

			return step_binary(step, set ? TERM_OR : TERM_AND,
					   step_not(step, inputs[i], 64), rest);
		}
	}
	if_set = step_binary(step, TERM_AND, inputs[2],
			     from_table(step, cofactor(table, 2, true), inputs));
	if_clear = from_table(step, cofactor(table, 2, false), inputs);
	return step_binary(step, TERM_OR, if_set,
			   step_binary(step, TERM_AND, step_not(step, inputs[2], 64), if_clear));
}

static void ternary_logic(struct step *step)
{
	struct vector a = source(step, 2), b = source(step, 1), c = source(step, 0), result = { 0 };

	for (unsigned int i = 0; i < step->width / 64; i++)
		result.words[i] = from_table(step, immediate_of(step),
					     (term[]){ c.words[i], b.words[i], a.words[i] });
	finish(step, &result);
}

static bool has_immediate(const struct step *step)
{
	return step->immediate;
}

static bool makes_vector(const struct step *step)
{
	return operand_is_vector(step->operands[0]);
}

#define ONLY(name, ...) [MNEMONIC(name)] = { __VA_ARGS__ }
#define BOTH(name, ...) ONLY(name, __VA_ARGS__), ONLY(V##name, __VA_ARGS__)
#define LANES(name, op, bits) BOTH(name, combine_lanes, op, bits, makes_vector)
#define ALL_LANES(name, op)                                                    \
	LANES(name##B, op, 8), LANES(name##W, op, 16), LANES(name##D, op, 32), \
		LANES(name##Q, op, 64)
#define LOGIC(name, op)                                                           \
	LANES(P##name, op, 64), LANES(name##PS, op, 64), LANES(name##PD, op, 64), \
		ONLY(VP##name##D, combine_lanes, op, 64), ONLY(VP##name##Q, combine_lanes, op, 64)
#define SHIFT(name, op, bits) BOTH(name, shift_lanes, op, bits, has_immediate)
#define PARTS(shape, bits)                                                              \
	ONLY(VINSERT##shape, insert, 0, bits), ONLY(VEXTRACT##shape, extract, 0, bits), \
		ONLY(VBROADCAST##shape, broadcast, 0, bits)
#define BLOCKS(shape, bits) PARTS(I##shape, bits), PARTS(F##shape, bits)
#define ELEMENTS(size, bits)                                                     \
	BOTH(PINSR##size, insert, 0, bits), BOTH(PEXTR##size, extract, 0, bits), \
		ONLY(VPBROADCAST##size, broadcast, 0, bits)

/* Non-temporal moves are absent, so that none passes for an ordinary one. */
const struct meaning x86_vector_meanings[MNEMONIC_LIMIT] = {
	BOTH(MOVAPS, move),
	BOTH(MOVUPS, move),
	BOTH(MOVAPD, move),
	BOTH(MOVUPD, move),
	BOTH(MOVDQA, move),
	BOTH(MOVDQU, move),
	BOTH(LDDQU, move),
	ONLY(VMOVDQA32, move),
	ONLY(VMOVDQA64, move),
	ONLY(VMOVDQU8, move),
	ONLY(VMOVDQU16, move),
	ONLY(VMOVDQU32, move),
	ONLY(VMOVDQU64, move),
	BOTH(MOVD, move_low, 0, 32),
	BOTH(MOVQ, move_low, 0, 64),
	BOTH(MOVSS, move_scalar, 0, 32),
	BOTH(MOVSD, move_scalar, 0, 64),
	ONLY(VZEROUPPER, zero_from, 0, 128),
	ONLY(VZEROALL, zero_from, 0, 0),

	LOGIC(AND, AND),
	LOGIC(ANDN, AND_NOT),
	LOGIC(OR, OR),
	LOGIC(XOR, XOR),
	ONLY(VPTERNLOGD, ternary_logic),
	ONLY(VPTERNLOGQ, ternary_logic),
	ALL_LANES(PADD, ADD),
	ALL_LANES(PSUB, SUBTRACT),
	ALL_LANES(PCMPEQ, EQUAL),
	ALL_LANES(PCMPGT, GREATER),
	LANES(PMULLW, MULTIPLY, 16),
	LANES(PMULLD, MULTIPLY, 32),
	ONLY(VPMULLQ, combine_lanes, MULTIPLY, 64),
	LANES(PMULUDQ, MULTIPLY_HALVES, 64),

	SHIFT(PSLLW, SHIFT_LEFT, 16),
	SHIFT(PSLLD, SHIFT_LEFT, 32),
	SHIFT(PSLLQ, SHIFT_LEFT, 64),
	SHIFT(PSRLW, SHIFT_RIGHT, 16),
	SHIFT(PSRLD, SHIFT_RIGHT, 32),
	SHIFT(PSRLQ, SHIFT_RIGHT, 64),
	SHIFT(PSRAW, SHIFT_SIGNED, 16),
	SHIFT(PSRAD, SHIFT_SIGNED, 32),
	ONLY(VPSRAQ, shift_lanes, SHIFT_SIGNED, 64, has_immediate),
	ONLY(VPROLD, shift_lanes, ROTATE_LEFT, 32),
	ONLY(VPROLQ, shift_lanes, ROTATE_LEFT, 64),
	ONLY(VPRORD, shift_lanes, ROTATE_RIGHT, 32),
	ONLY(VPRORQ, shift_lanes, ROTATE_RIGHT, 64),
	BOTH(PSLLDQ, shift_bytes, SHIFT_LEFT),
	BOTH(PSRLDQ, shift_bytes, SHIFT_RIGHT),
	BOTH(PALIGNR, align_bytes),

	BOTH(PSHUFD, permute_fours, 0, 32),
	ONLY(VPERMQ, permute_fours, 0, 64, has_immediate),
	ONLY(VPERMPD, permute_fours, 0, 64, has_immediate),
	ONLY(VPERM2I128, permute_blocks),
	ONLY(VPERM2F128, permute_blocks),
	BOTH(PUNPCKLDQ, interleave, 0, 32),
	BOTH(PUNPCKHDQ, interleave, 1, 32),
	BOTH(PUNPCKLQDQ, interleave, 0, 64),
	BOTH(PUNPCKHQDQ, interleave, 1, 64),
	ONLY(VPBLENDD, blend),
	ELEMENTS(B, 8),
	ELEMENTS(W, 16),
	ELEMENTS(D, 32),
	ELEMENTS(Q, 64),
	ONLY(VBROADCASTSS, broadcast, 0, 32),
	ONLY(VBROADCASTSD, broadcast, 0, 64),
	BLOCKS(128, 128),
	BLOCKS(32X4, 128),
	BLOCKS(64X2, 128),
	BLOCKS(32X8, 256),
	BLOCKS(64X4, 256),
};
