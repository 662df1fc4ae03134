// SPDX-License-Identifier: GPL-2.0-or-later
/* LLVM's constants and plain operations, in terms of the few statements that a routine has. */
#include "toolchain/ir_builder.h"

#include "code/term.h"

#define MOST_QUOTED 100

u32 ir_refuse(struct ir_builder *builder, const char *what, LLVMValueRef value)
{
	const char *text = value ? LLVMPrintValueToString(value) : "";

	text += strspn(text, " \n");
	if (!builder->why->size)
		buffer_printf(builder->why, "it has %s%s%.*s", what, value ? ": " : "",
			      (int)MIN(strcspn(text, "\n"), MOST_QUOTED), text);
	return 0;
}

u32 ir_add(struct ir_builder *builder, struct statement statement)
{
	if (builder->routine->statements.count == ROUTINE_MAX_STATEMENTS)
		ir_refuse(builder, "over 12,000 operations", NULL);
	if (builder->why->size)
		return 0;
	statement.block = builder->block;
	vec_push(&builder->routine->statements, statement);
	return builder->routine->statements.count - 1;
}

static const struct statement *statement_at(const struct ir_builder *builder, u32 index)
{
	return &builder->routine->statements.at[index];
}

unsigned int ir_width(const struct ir_builder *builder, u32 statement)
{
	return statement_at(builder, statement)->width;
}

unsigned int ir_width_of(struct ir_builder *builder, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	if (LLVMGetTypeKind(type) == LLVMPointerTypeKind && !LLVMGetPointerAddressSpace(type))
		return 64;
	if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 128)
		return LLVMGetIntTypeWidth(type);
	return ir_refuse(builder, "a value that is no integer of up to 128 bits", value);
}

bool ir_is_pair(LLVMValueRef value)
{
	return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMStructTypeKind &&
	       LLVMCountStructElementTypes(LLVMTypeOf(value)) == 2;
}

static u32 wide_constant(struct ir_builder *builder, unsigned int width, unsigned __int128 value)
{
	struct statement made = { STATEMENT_CONSTANT, width };

	for (unsigned int word = 0; word < 2; word++)
		made.constant[word] =
			(u64)(value >> 64 * word) & low_mask(statement_bits(&made, word));
	return ir_add(builder, made);
}

u32 ir_constant(struct ir_builder *builder, unsigned int width, u64 value)
{
	return wide_constant(builder, width, value);
}

u32 ir_binary(struct ir_builder *builder, enum statement_kind kind, u32 a, u32 b)
{
	bool compares = kind == STATEMENT_IS_BELOW || kind == STATEMENT_DIFFERS;
	unsigned int width = ir_width(builder, a);

	if (kind >= STATEMENT_SHIFT_LEFT && kind <= STATEMENT_SHIFT_SIGNED && width != 32 &&
	    width != 64 && statement_at(builder, b)->kind != STATEMENT_CONSTANT)
		return ir_refuse(builder, "a variable shift that is not of 32 or 64 bits", NULL);
	return ir_add(builder,
		      (struct statement){ kind, compares ? 1 : width, .operands = { a, b } });
}

u32 ir_with(struct ir_builder *builder, enum statement_kind kind, u32 a, u64 constant)
{
	return ir_binary(builder, kind, a, ir_constant(builder, ir_width(builder, a), constant));
}

u32 ir_resize(struct ir_builder *builder, u32 value, unsigned int width)
{
	if (ir_width(builder, value) == width)
		return value;
	return ir_add(builder,
		      (struct statement){ STATEMENT_RESIZE, width, .operands = { value } });
}

u32 ir_extend(struct ir_builder *builder, u32 value, unsigned int width)
{
	unsigned int own = ir_width(builder, value);

	if (own >= width)
		return ir_resize(builder, value, width);
	if (own < 64 && width > 64)
		return ir_extend(builder, ir_extend(builder, value, 64), width);
	value = ir_with(builder, STATEMENT_SHIFT_LEFT, ir_resize(builder, value, width),
			width - own);
	return ir_with(builder, STATEMENT_SHIFT_SIGNED, value, width - own);
}

u32 ir_select(struct ir_builder *builder, u32 condition, u32 chosen, u32 otherwise)
{
	const struct statement *first = statement_at(builder, chosen);

	if (first->width == 1 && first->kind == STATEMENT_CONSTANT && first->constant[0])
		return ir_binary(builder, STATEMENT_OR, condition, otherwise);
	return ir_add(builder, (struct statement){ STATEMENT_SELECT, ir_width(builder, chosen),
						   .operands = { condition, chosen, otherwise } });
}

static u32 flip_sign(struct ir_builder *builder, u32 value)
{
	unsigned int width = MAX(ir_width(builder, value), 1);

	return ir_binary(builder, STATEMENT_ADD, value,
			 wide_constant(builder, width, (unsigned __int128)1 << (width - 1)));
}

u32 ir_compare(struct ir_builder *builder, LLVMIntPredicate predicate, u32 a, u32 b)
{
	static const struct {
		bool is_signed, swaps, inverts;
	} ways[] = { [LLVMIntEQ] = { .inverts = true },
		     [LLVMIntUGT] = { false, true },
		     [LLVMIntUGE] = { .inverts = true },
		     [LLVMIntULE] = { false, true, true },
		     [LLVMIntSGT] = { true, true },
		     [LLVMIntSGE] = { true, false, true },
		     [LLVMIntSLT] = { true },
		     [LLVMIntSLE] = { true, true, true } };
	u32 result;

	if (ways[predicate].is_signed) {
		a = flip_sign(builder, a);
		b = flip_sign(builder, b);
	}
	if (ways[predicate].swaps)
		SWAP(a, b);
	/* So that it is the borrow of subtracting a constant, or the carry of adding one. */
	if (predicate == LLVMIntUGT && statement_at(builder, a)->kind == STATEMENT_CONSTANT &&
	    ir_width(builder, a) == 64 && statement_at(builder, a)->constant[0] != UINT64_MAX)
		return ir_compare(
			builder, LLVMIntUGE, b,
			ir_constant(builder, 64, statement_at(builder, a)->constant[0] + 1));
	result = ir_binary(builder, predicate <= LLVMIntNE ? STATEMENT_DIFFERS : STATEMENT_IS_BELOW,
			   a, b);
	return ways[predicate].inverts ? ir_with(builder, STATEMENT_XOR, result, 1) : result;
}

static bool is_access_width(struct ir_builder *builder, unsigned int width)
{
	return (width >= 8 && !(width & (width - 1))) ||
	       ir_refuse(builder, "an access of an odd size", NULL);
}

u32 ir_load(struct ir_builder *builder, u32 address, unsigned int width)
{
	u32 low, high;

	if (!is_access_width(builder, width) || width <= 64)
		return ir_add(builder,
			      (struct statement){ STATEMENT_LOAD, width, .operands = { address } });
	low = ir_resize(builder, ir_load(builder, address, 64), width);
	high = ir_load(builder, ir_with(builder, STATEMENT_ADD, address, sizeof(u64)), 64);
	high = ir_with(builder, STATEMENT_SHIFT_LEFT, ir_resize(builder, high, width), 64);
	return ir_binary(builder, STATEMENT_OR, low, high);
}

void ir_store(struct ir_builder *builder, u32 address, u32 value)
{
	unsigned int width = ir_width(builder, value);

	if (!is_access_width(builder, width) || width <= 64) {
		ir_add(builder,
		       (struct statement){ STATEMENT_STORE, .operands = { address, value } });
		return;
	}
	ir_store(builder, address, ir_resize(builder, value, 64));
	address = ir_with(builder, STATEMENT_ADD, address, sizeof(u64));
	ir_store(builder, address,
		 ir_resize(builder, ir_with(builder, STATEMENT_SHIFT_RIGHT, value, 64), 64));
}

/* LLVM-C gives no more than 64 bits of a constant, but it prints them all. */
static u32 read_integer(struct ir_builder *builder, LLVMValueRef constant)
{
	unsigned int width = ir_width_of(builder, constant);
	unsigned __int128 value = 0;
	const char *text;

	if (width <= 64)
		return ir_constant(builder, width, width ? LLVMConstIntGetZExtValue(constant) : 0);
	text = strchr(LLVMPrintValueToString(constant), ' ') + 1;
	for (const char *digit = text + (*text == '-'); *digit; digit++)
		value = 10 * value + (*digit - '0');
	return wide_constant(builder, width, *text == '-' ? -value : value);
}

static bool is_in_this_module(LLVMValueRef variable)
{
	const char *text = LLVMPrintValueToString(variable), *local = strstr(text, " dso_local ");
	const char *kind = strstr(text, LLVMIsGlobalConstant(variable) ? " constant " : " global ");

	return LLVMGetLinkage(variable) != LLVMExternalWeakLinkage &&
	       (LLVMGetLinkage(variable) == LLVMInternalLinkage ||
		LLVMGetLinkage(variable) == LLVMPrivateLinkage ||
		LLVMGetVisibility(variable) != LLVMDefaultVisibility || (local && local < kind));
}

static u32 read_variable(struct ir_builder *builder, LLVMValueRef variable)
{
	struct buffer *names = &builder->routine->names;
	size_t length, at = 0;
	const char *name = LLVMGetValueName2(variable, &length);

	if (LLVMIsThreadLocal(variable) || !length ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$")])
		return ir_refuse(builder, "a thread-local or oddly named variable", variable);
	while (at < names->size && !equals(routine_name(builder->routine, at), name))
		at += strlen(routine_name(builder->routine, at)) + 1;
	if (at == names->size)
		buffer_append(names, name, strlen(name) + 1);
	return ir_add(builder,
		      (struct statement){ is_in_this_module(variable) ? STATEMENT_SYMBOL
								      : STATEMENT_FAR_SYMBOL,
					  ir_width_of(builder, variable), .number = at });
}

void ir_define(struct ir_builder *builder, LLVMValueRef value, struct fields fields)
{
	table_add(&builder->values, &value);
	vec_push(&builder->fields, fields);
}

static u32 read_constant(struct ir_builder *builder, LLVMValueRef value)
{
	if (LLVMIsAConstantInt(value))
		return read_integer(builder, value);
	if (LLVMIsAGlobalVariable(value))
		return read_variable(builder, value);
	if (LLVMIsAConstantExpr(value))
		return ir_compute(builder, value, LLVMGetConstOpcode(value));
	if (LLVMIsAUndefValue(value) || LLVMIsAConstantPointerNull(value))
		return ir_constant(builder, ir_width_of(builder, value), 0);
	return ir_refuse(builder, "an unusual constant", value);
}

struct fields ir_fields(struct ir_builder *builder, LLVMValueRef value)
{
	s64 known = builder->values.count ? table_find(&builder->values, &value) : -1;
	struct fields fields;

	if (known >= 0)
		return builder->fields.at[known];
	if (!ir_is_pair(value) || !LLVMIsAConstant(value) || LLVMIsAConstantExpr(value))
		return (struct fields){ { read_constant(builder, value) } };
	for (unsigned int i = 0; i < 2; i++)
		fields.at[i] = read_constant(
			builder,
			LLVMIsAConstantStruct(value)
				? LLVMGetOperand(value, i)
				: LLVMConstNull(LLVMStructGetTypeAtIndex(LLVMTypeOf(value), i)));
	return fields;
}

u32 ir_operand(struct ir_builder *builder, LLVMValueRef user, unsigned int index)
{
	LLVMValueRef value = LLVMGetOperand(user, index);

	return ir_width_of(builder, value) ? ir_fields(builder, value).at[0] : 0;
}

static u32 read_address(struct ir_builder *builder, LLVMValueRef user)
{
	LLVMTypeRef type = LLVMGetGEPSourceElementType(user);
	u32 address = ir_operand(builder, user, 0);
	u64 offset = 0;

	for (int i = 1; i < LLVMGetNumOperands(user) && address; i++) {
		LLVMValueRef index = LLVMGetOperand(user, i);
		u64 size;

		if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			offset += LLVMOffsetOfElement(builder->layout, type,
						      LLVMConstIntGetZExtValue(index));
			type = LLVMStructGetTypeAtIndex(type, LLVMConstIntGetZExtValue(index));
			continue;
		}
		type = i > 1 ? LLVMGetElementType(type) : type;
		size = LLVMABISizeOfType(builder->layout, type);
		if (LLVMIsAConstantInt(index) && ir_width_of(builder, index) <= 64)
			offset += size * LLVMConstIntGetSExtValue(index);
		else
			address = ir_binary(
				builder, STATEMENT_ADD, address,
				ir_with(builder, STATEMENT_MULTIPLY,
					ir_extend(builder, ir_operand(builder, user, i), 64),
					size));
	}
	return offset ? ir_with(builder, STATEMENT_ADD, address, offset) : address;
}

/* LLVM adds a constant's negative, but a chain of borrows must subtract it. */
static u32 read_sum(struct ir_builder *builder, u32 a, u32 b)
{
	struct statement added = *statement_at(builder, b);

	if (added.kind != STATEMENT_CONSTANT || added.width != 128 ||
	    added.constant[1] != UINT64_MAX)
		return ir_binary(builder, STATEMENT_ADD, a, b);
	return ir_binary(
		builder, STATEMENT_SUBTRACT, a,
		wide_constant(builder, 128, ((unsigned __int128)1 << 64) - added.constant[0]));
}

u32 ir_compute(struct ir_builder *builder, LLVMValueRef value, LLVMOpcode opcode)
{
	static const u8 kinds[] = {
		[LLVMSub] = STATEMENT_SUBTRACT,
		[LLVMMul] = STATEMENT_MULTIPLY,
		[LLVMShl] = STATEMENT_SHIFT_LEFT,
		[LLVMLShr] = STATEMENT_SHIFT_RIGHT,
		[LLVMAShr] = STATEMENT_SHIFT_SIGNED,
		[LLVMAnd] = STATEMENT_AND,
		[LLVMOr] = STATEMENT_OR,
		[LLVMXor] = STATEMENT_XOR,
	};
	unsigned int width = ir_width_of(builder, value);
	u32 operands[3] = { 0 };

	if (opcode == LLVMGetElementPtr)
		return read_address(builder, value);
	for (int i = 0; i < MIN(LLVMGetNumOperands(value), 3); i++)
		operands[i] = ir_operand(builder, value, i);
	switch (opcode) {
	case LLVMAdd:
		return read_sum(builder, operands[0], operands[1]);
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMBitCast:
	case LLVMPtrToInt:
	case LLVMIntToPtr:
	case LLVMFreeze:
		return ir_resize(builder, operands[0], width);
	case LLVMSExt:
		return ir_extend(builder, operands[0], width);
	case LLVMICmp:
		return ir_compare(builder, LLVMGetICmpPredicate(value), operands[0], operands[1]);
	case LLVMSelect:
		return ir_select(builder, operands[0], operands[1], operands[2]);
	default:
		if (opcode < ARRAY_SIZE(kinds) && kinds[opcode])
			return ir_binary(builder, kinds[opcode], operands[0], operands[1]);
		return ir_refuse(builder, "an operation that is not selected", value);
	}
}
