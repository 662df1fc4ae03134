// SPDX-License-Identifier: GPL-2.0-or-later
/* Division, pdep and pext are left out: on some processors, their time depends on the data. */
#include "target/primitive.h"

#include <stdio.h>

#include "code/term.h"
#include "target/target.h"
#include "target/x86/stencil.h"

enum {
	A,
	B,
	OUT,
	SCRATCH,
	NONE = FIELD_EMPTY
};

enum shape {
	SHAPE_BINARY,	/* tied, but with VEX */
	SHAPE_REVERSED, /* tied, with the result in the rm field */
	SHAPE_GROUP,	/* tied, with a digit; with VEX, its result is in vvvv */
	SHAPE_UNARY,
	SHAPE_COUNTED, /* b is in vvvv */
	SHAPE_ADDRESS,
	SHAPE_IN_OPCODE,
	SHAPE_COMPARED, /* a binary one after a comparison */
	SHAPE_ABSOLUTE,
};

/* Sizes in bytes, of integers or of lanes. */
enum {
	W1 = 1,
	W2 = 2,
	W4 = 4,
	W8 = 8,
	WORDS = W4 | W8
};

struct encoding {
	const char *name;
	u8 op, widths, shape, map, opcode;
	u8 constant, digit, prefix, detail;
	bool has_vex, is_vector;
	feature_set needs;
};

#define OP(name) PRIMITIVE_##name
#define ARITHMETIC(name, op, number)                                                  \
	{ name, OP(op), WORDS, SHAPE_BINARY, 0, (number)*8 + 3 },                     \
	{                                                                             \
		name "i", OP(op), WORDS, SHAPE_GROUP, 0, 0x81, CONSTANT_VALUE, number \
	}
#define SHIFT(name, op, number)                                                   \
	{                                                                         \
		name, OP(op), WORDS, SHAPE_GROUP, 0, 0xc1, CONSTANT_COUNT, number \
	}
#define LEA(scale)                                                                            \
	{                                                                                     \
		"lea" #scale, OP(SCALED_SUM), WORDS, SHAPE_ADDRESS, 0, 0x8d, CONSTANT_OFFSET, \
			.detail = (scale)                                                     \
	}
#define BMI(name, op, shape, opcode, ...)                                                  \
	{                                                                                  \
		name, OP(op), WORDS, shape, MAP_0F38, opcode, .has_vex = true, __VA_ARGS__ \
	}
#define COUNT(name, op, opcode, feature)                                               \
	{                                                                              \
		name, OP(op), WORDS, SHAPE_UNARY, MAP_0F, opcode, .prefix = PREFIX_F3, \
								  .needs = (feature)   \
	}
#define VECTOR(name, op, widths, shape, ...)                                                     \
	{                                                                                        \
		name, OP(op), widths, shape, __VA_ARGS__, .prefix = PREFIX_66, .is_vector = true \
	}
#define LANES(name, op, widths, ...) VECTOR(name, op, widths, SHAPE_BINARY, MAP_0F, __VA_ARGS__)
#define LANE_SHIFT(name, op, widths, opcode, number) \
	VECTOR(name, op, widths, SHAPE_GROUP, MAP_0F, opcode, CONSTANT_COUNT, number)

/* Of two that are equally cheap, the earlier is taken. */
static const struct encoding encodings[] = {
	{ "movl", OP(ZERO_EXTEND), WORDS, SHAPE_UNARY, 0, 0x8b, .detail = 32 },
	{ "not", OP(NOT), WORDS, SHAPE_GROUP, 0, 0xf7, .digit = 2 },
	{ "neg", OP(NEGATE), WORDS, SHAPE_GROUP, 0, 0xf7, .digit = 3 },
	ARITHMETIC("add", ADD, 0),
	ARITHMETIC("or", OR, 1),
	ARITHMETIC("and", AND, 4),
	ARITHMETIC("xor", XOR, 6),
	{ "sub", OP(SUBTRACT), WORDS, SHAPE_BINARY, 0, 0x2b },
	SHIFT("shl", SHIFT_LEFT, 4),
	SHIFT("shr", SHIFT_RIGHT, 5),
	SHIFT("sar", SHIFT_SIGNED, 7),
	SHIFT("ror", ROTATE_RIGHT, 1),
	LEA(1),
	LEA(2),
	LEA(4),
	LEA(8),
	{ "imul", OP(MULTIPLY), WORDS, SHAPE_BINARY, MAP_0F, 0xaf },
	{ "imuli", OP(MULTIPLY), WORDS, SHAPE_UNARY, 0, 0x69, CONSTANT_VALUE },
	{ "movsb", OP(SIGN_EXTEND), WORDS, SHAPE_UNARY, MAP_0F, 0xbe, .detail = 8 },
	{ "movsw", OP(SIGN_EXTEND), WORDS, SHAPE_UNARY, MAP_0F, 0xbf, .detail = 16 },
	{ "movsl", OP(SIGN_EXTEND), W8, SHAPE_UNARY, 0, 0x63, .detail = 32 },
	{ "bswap", OP(SWAP_BYTES), WORDS, SHAPE_IN_OPCODE, MAP_0F, 0xc8 },
	{ "bts", OP(SET_BIT), WORDS, SHAPE_REVERSED, MAP_0F, 0xab },
	{ "btr", OP(CLEAR_BIT), WORDS, SHAPE_REVERSED, MAP_0F, 0xb3 },
	{ "btc", OP(FLIP_BIT), WORDS, SHAPE_REVERSED, MAP_0F, 0xbb },
	{ "shld", OP(FUNNEL), WORDS, SHAPE_REVERSED, MAP_0F, 0xa4, CONSTANT_COUNT },
	{ "cmova", OP(MIN), WORDS, SHAPE_COMPARED, MAP_0F, 0x47 },
	{ "cmovb", OP(MAX), WORDS, SHAPE_COMPARED, MAP_0F, 0x42 },
	{ "cmovg", OP(MIN_SIGNED), WORDS, SHAPE_COMPARED, MAP_0F, 0x4f },
	{ "cmovl", OP(MAX_SIGNED), WORDS, SHAPE_COMPARED, MAP_0F, 0x4c },
	{ "sbb", OP(BELOW), WORDS, SHAPE_COMPARED, 0, 0x1b },
	{ "cmovs", OP(ABSOLUTE), WORDS, SHAPE_ABSOLUTE, MAP_0F, 0x48 },
	BMI("andn", AND_NOT, SHAPE_BINARY, 0xf2, .needs = FEATURE_BMI),
	BMI("blsr", CLEAR_LOWEST, SHAPE_GROUP, 0xf3, .digit = 1, .needs = FEATURE_BMI),
	BMI("blsmsk", MASK_TO_LOWEST, SHAPE_GROUP, 0xf3, .digit = 2, .needs = FEATURE_BMI),
	BMI("blsi", ISOLATE_LOWEST, SHAPE_GROUP, 0xf3, .digit = 3, .needs = FEATURE_BMI),
	BMI("bzhi", KEEP_LOW, SHAPE_COUNTED, 0xf5, .needs = FEATURE_BMI2),
	BMI("shlx", SHIFT_LEFT, SHAPE_COUNTED, 0xf7, .prefix = PREFIX_66, .needs = FEATURE_BMI2),
	BMI("shrx", SHIFT_RIGHT, SHAPE_COUNTED, 0xf7, .prefix = PREFIX_F2, .needs = FEATURE_BMI2),
	BMI("sarx", SHIFT_SIGNED, SHAPE_COUNTED, 0xf7, .prefix = PREFIX_F3, .needs = FEATURE_BMI2),
	COUNT("popcnt", COUNT_ONES, 0xb8, FEATURE_POPCNT),
	COUNT("tzcnt", TRAILING_ZEROS, 0xbc, FEATURE_BMI),
	COUNT("lzcnt", LEADING_ZEROS, 0xbd, FEATURE_LZCNT),

	LANES("pand", AND, W8, 0xdb),
	LANES("por", OR, W8, 0xeb),
	LANES("pxor", XOR, W8, 0xef),
	LANES("pandn", AND_NOT, W8, 0xdf),
	LANES("padd", ADD, W1, 0xfc),
	LANES("padd", ADD, W2, 0xfd),
	LANES("padd", ADD, W4, 0xfe),
	LANES("padd", ADD, W8, 0xd4),
	LANES("psub", SUBTRACT, W1, 0xf8),
	LANES("psub", SUBTRACT, W2, 0xf9),
	LANES("psub", SUBTRACT, W4, 0xfa),
	LANES("psub", SUBTRACT, W8, 0xfb),
	LANES("pcmpeq", EQUAL, W1, 0x74),
	LANES("pcmpeq", EQUAL, W2, 0x75),
	LANES("pcmpeq", EQUAL, W4, 0x76),
	LANES("pcmpgt", GREATER, W1, 0x64),
	LANES("pcmpgt", GREATER, W2, 0x65),
	LANES("pcmpgt", GREATER, W4, 0x66),
	LANE_SHIFT("psll", SHIFT_LEFT, W2, 0x71, 6),
	LANE_SHIFT("psll", SHIFT_LEFT, W4, 0x72, 6),
	LANE_SHIFT("psll", SHIFT_LEFT, W8, 0x73, 6),
	LANE_SHIFT("psrl", SHIFT_RIGHT, W2, 0x71, 2),
	LANE_SHIFT("psrl", SHIFT_RIGHT, W4, 0x72, 2),
	LANE_SHIFT("psrl", SHIFT_RIGHT, W8, 0x73, 2),
	LANE_SHIFT("psra", SHIFT_SIGNED, W2, 0x71, 4),
	LANE_SHIFT("psra", SHIFT_SIGNED, W4, 0x72, 4),
	VECTOR("pshufd", SHUFFLE, W4, SHAPE_UNARY, MAP_0F, 0x70, CONSTANT_CHOICE),
	LANES("punpckl", INTERLEAVE, W4, 0x62),
	LANES("punpckl", INTERLEAVE, W8, 0x6c),
	LANES("punpckh", INTERLEAVE, W4, 0x6a, .detail = 1),
	LANES("punpckh", INTERLEAVE, W8, 0x6d, .detail = 1),
	VECTOR("pslldq", BYTES_LEFT, W8, SHAPE_GROUP, MAP_0F, 0x73, CONSTANT_BYTES, 7),
	VECTOR("psrldq", BYTES_RIGHT, W8, SHAPE_GROUP, MAP_0F, 0x73, CONSTANT_BYTES, 3),
	VECTOR("palignr", WINDOW, W8, SHAPE_BINARY, MAP_0F3A, 0x0f, CONSTANT_BYTES,
	       .needs = FEATURE_AVX),
};

static bool has_vex(const struct vocabulary *vocabulary, const struct encoding *encoding)
{
	return encoding->has_vex ||
	       (encoding->is_vector && (vocabulary->dialect.features & FEATURE_AVX));
}

static bool is_tied(const struct vocabulary *vocabulary, const struct encoding *encoding)
{
	return !has_vex(vocabulary, encoding) && encoding->shape != SHAPE_UNARY &&
	       encoding->shape != SHAPE_ADDRESS && encoding->shape != SHAPE_ABSOLUTE;
}

static bool is_unary(enum shape shape)
{
	return shape == SHAPE_GROUP || shape == SHAPE_UNARY || shape == SHAPE_IN_OPCODE ||
	       shape == SHAPE_ABSOLUTE;
}

static bool is_immediate(const struct primitive *primitive, u64 constant)
{
	return primitive->bits < 64 || (s64)constant == (s32)constant;
}

unsigned int primitive_size(const struct primitive *primitive, u64 constant)
{
	switch ((enum constant_kind)primitive->constant) {
	case CONSTANT_NONE:
		return constant ? 0 : 1 + (encodings[primitive->encoding].shape >= SHAPE_COMPARED);
	case CONSTANT_VALUE:
		return constant > low_mask(primitive->bits) ? 0
							    : 2 - is_immediate(primitive, constant);
	case CONSTANT_OFFSET:
		return constant <= low_mask(primitive->bits) && is_immediate(primitive, constant);
	case CONSTANT_COUNT:
		return constant && constant < primitive->bits;
	case CONSTANT_BYTES:
		return constant && constant < 16;
	case CONSTANT_CHOICE:
		break;
	}
	return constant <= UINT8_MAX;
}

static struct stencil stencil_of(const struct vocabulary *vocabulary,
				 const struct primitive *primitive)
{
	const struct encoding *encoding = &encodings[primitive->encoding];
	bool is_vex = has_vex(vocabulary, encoding);
	struct stencil step = { is_vex ? SCHEME_VEX : SCHEME_LEGACY,
				encoding->prefix,
				encoding->map,
				encoding->opcode,
				!encoding->is_vector && primitive->bits == 64 &&
					primitive->op != PRIMITIVE_ZERO_EXTEND,
				OUT,
				primitive->operand_count == 2 ? B : A,
				NONE,
				encoding->digit,
				vocabulary->bytes / 32 };

	step.is_byte_rm = primitive->op == PRIMITIVE_SIGN_EXTEND && primitive->detail == 8;
	step.is_in_opcode = encoding->shape == SHAPE_IN_OPCODE;
	if (encoding->shape == SHAPE_BINARY && is_vex) {
		step.vvvv = A;
	} else if (encoding->shape == SHAPE_REVERSED) {
		SWAP(step.reg, step.rm);
	} else if (encoding->shape == SHAPE_GROUP || step.is_in_opcode) {
		step.reg = NONE;
		*(is_vex ? &step.vvvv : &step.rm) = OUT;
	} else if (encoding->shape == SHAPE_COUNTED) {
		step.rm = A;
		step.vvvv = B;
	} else if (primitive->op == PRIMITIVE_BELOW) {
		step.rm = OUT;
	}
	return step;
}

static void write_with_wide_constant(struct code *code, const struct primitive *primitive,
				     u64 constant, const u8 *fields)
{
	struct stencil move = legacy_stencil(0xb8, true, NONE, SCRATCH);
	struct stencil step =
		legacy_stencil(encodings[primitive->encoding].digit * 8 + 3, true, OUT, SCRATCH);

	move.is_in_opcode = true;
	move.immediate = (s64)constant;
	move.immediate_bytes = sizeof(u64);
	if (primitive->op == PRIMITIVE_MULTIPLY) {
		move.rm = OUT;
		step = legacy_stencil(0xaf, true, OUT, A);
		step.map = MAP_0F;
	}
	stencil_write(code, &move, fields, NULL);
	stencil_write(code, &step, fields, NULL);
}

static void write_flag_setter(struct code *code, enum shape shape, bool is_wide, const u8 *fields)
{
	struct stencil step = legacy_stencil(0x3b, is_wide, OUT, B);

	if (shape == SHAPE_ABSOLUTE) {
		step = legacy_stencil(0xf7, is_wide, NONE, OUT);
		step.digit = 3;
	}
	stencil_write(code, &step, fields, NULL);
}

void primitive_write(struct code *code, const struct vocabulary *vocabulary,
		     const struct primitive *primitive, u64 constant,
		     struct primitive_registers registers)
{
	const u8 fields[] = { registers.a, registers.b, registers.result, registers.scratch };
	enum shape shape = encodings[primitive->encoding].shape;
	struct stencil step = stencil_of(vocabulary, primitive);

	if ((primitive->is_tied || shape == SHAPE_ABSOLUTE) && registers.result != registers.a)
		write_move(code, &vocabulary->dialect, registers.result, registers.a,
			   vocabulary->class ? vocabulary->dialect.vector_bytes : sizeof(u64));
	if (!is_immediate(primitive, constant)) {
		write_with_wide_constant(code, primitive, constant, fields);
		return;
	}
	if (shape == SHAPE_ADDRESS) {
		stencil_write(code, &step, fields,
			      &(struct memory_operand){ registers.a, registers.b, primitive->detail,
							.offset = (s32)constant });
		return;
	}
	if (shape >= SHAPE_COMPARED)
		write_flag_setter(code, shape, step.is_wide, fields);
	step.immediate = (s32)constant;
	step.immediate_bytes = primitive->constant != CONSTANT_NONE;
	if (primitive->constant == CONSTANT_VALUE && step.immediate == (s8)step.immediate)
		step.opcode |= 2;
	else if (primitive->constant == CONSTANT_VALUE)
		step.immediate_bytes = sizeof(s32);
	stencil_write(code, &step, fields, NULL);
}

/* That of its last instruction, and a cycle for one that sets the flags first. */
static u8 latency_of(const struct vocabulary *vocabulary, const struct primitive *primitive)
{
	u8 first = vocabulary->class ? XMM0 : RAX;
	u64 constant =
		primitive->constant != CONSTANT_NONE && primitive->constant != CONSTANT_OFFSET;
	struct code code = { 0 };
	struct insn insn = { 0 };

	primitive_write(&code, vocabulary, primitive, constant,
			(struct primitive_registers){ first, first + 1, first + 2, first + 3 });
	for (size_t at = 0; at < code.bytes.size; at += insn.length)
		if (!isa.decode(code.bytes.bytes + at, code.bytes.size - at, &insn))
			abort();
	code_free(&code);
	return MAX(isa.latency(&insn), 1) + primitive_size(primitive, constant) - 1;
}

static void add_primitive(struct vocabulary *vocabulary, const struct encoding *encoding, u8 bits)
{
	struct primitive *primitive = &vocabulary->at[vocabulary->count++];

	*primitive = (struct primitive){ .op = encoding->op,
					 encoding->detail,
					 encoding->constant,
					 2 - is_unary(encoding->shape),
					 bits,
					 .is_tied = is_tied(vocabulary, encoding),
					 encoding - encodings };
	snprintf(primitive->name, sizeof(primitive->name), "%s.%u", encoding->name, bits);
	primitive->latency = latency_of(vocabulary, primitive);
}

static bool has_vectors(const struct dialect *dialect, u8 bytes)
{
	feature_set needs = bytes == 32 ? FEATURE_AVX | FEATURE_AVX2 : 0;

	return (bytes == 16 || bytes == 32) && (dialect->features & (FEATURE_SSE2 | FEATURE_AVX)) &&
	       !(needs & ~dialect->features) && (dialect->registers & LOW_VECTORS);
}

void vocabulary_init(struct vocabulary *vocabulary, const struct dialect *dialect, u8 class,
		     u64 widths)
{
	*vocabulary =
		(struct vocabulary){ *dialect, class,
				     class ? BIT(63 - __builtin_clzll(widths)) : sizeof(u64) };
	if (class && !has_vectors(dialect, vocabulary->bytes))
		return;
	for (const struct encoding *encoding = encodings;
	     encoding < encodings + ARRAY_SIZE(encodings); encoding++)
		if (encoding->is_vector == (class != 0) && !(encoding->needs & ~dialect->features))
			mask_for_each(size, encoding->widths & (class ? UINT8_MAX : widths))
				add_primitive(vocabulary, encoding, 8 << size);
}
