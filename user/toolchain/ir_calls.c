// SPDX-License-Identifier: GPL-2.0-or-later
/* The intrinsics that integer code has, as arithmetic of twice the width. */
#include "toolchain/ir_builder.h"

#define MOST_COPIED_BYTES 256

struct call {
	struct ir_builder *builder;
	LLVMValueRef value;
	int variant;
};

static u32 argument(const struct call *call, unsigned int index)
{
	return ir_operand(call->builder, call->value, index);
}

static u32 widened(const struct call *call, unsigned int index)
{
	u32 value = argument(call, index);
	unsigned int width = ir_width(call->builder, value);

	return width > 64 ? ir_refuse(call->builder, "an intrinsic of over 64 bits", call->value)
			  : ir_resize(call->builder, value, 2 * width);
}

/* The low half, and whether the high one is other than 0. */
static struct fields halves(const struct call *call, u32 wide)
{
	struct ir_builder *builder = call->builder;
	unsigned int width = ir_width(builder, wide) / 2;
	u32 low = ir_resize(builder, wide, width);
	u32 high = ir_resize(builder, ir_with(builder, STATEMENT_SHIFT_RIGHT, wide, width), width);

	return (struct fields){ { low, ir_with(builder, STATEMENT_DIFFERS, high, 0) } };
}

static struct fields with_overflow(const struct call *call)
{
	u32 first = widened(call, 0);

	return halves(call, ir_binary(call->builder, call->variant, first, widened(call, 1)));
}

static struct fields with_carry(const struct call *call)
{
	struct ir_builder *builder = call->builder;
	u32 carry = ir_with(builder, STATEMENT_DIFFERS, argument(call, 0), 0);
	u32 wide = widened(call, 1);
	struct fields result;

	wide = ir_binary(builder, call->variant, wide, widened(call, 2));
	result = halves(call, ir_binary(builder, call->variant, wide,
					ir_resize(builder, carry, ir_width(builder, wide))));
	return (struct fields){ { ir_resize(builder, result.at[1], 8), result.at[0] } };
}

static struct fields funnel_shift(const struct call *call)
{
	struct ir_builder *builder = call->builder;
	LLVMValueRef count = LLVMGetOperand(call->value, 2);
	u32 high = argument(call, 0), low = argument(call, 1);
	unsigned int width = ir_width(builder, high), places;

	if (!LLVMIsAConstantInt(count) || !width || width > 64)
		return (struct fields){ { ir_refuse(builder, "a variable rotation",
						    call->value) } };
	places = LLVMConstIntGetZExtValue(count) % width;
	if (!places)
		return (struct fields){ { call->variant == STATEMENT_SHIFT_LEFT ? high : low } };
	places = call->variant == STATEMENT_SHIFT_LEFT ? width - places : places;
	low = ir_with(builder, STATEMENT_SHIFT_RIGHT, low, places);
	high = ir_with(builder, STATEMENT_SHIFT_LEFT, high, width - places);
	return (struct fields){ { ir_binary(builder, STATEMENT_OR, low, high) } };
}

static struct fields extreme(const struct call *call)
{
	u32 a = argument(call, 0), b = argument(call, 1);

	return (struct fields){ { ir_select(
		call->builder, ir_compare(call->builder, call->variant, a, b), a, b) } };
}

static struct fields swap_bytes(const struct call *call)
{
	u32 value = argument(call, 0);

	return (struct fields){ { ir_add(call->builder,
					 (struct statement){ STATEMENT_SWAP_BYTES,
							     ir_width(call->builder, value),
							     .operands = { value } }) } };
}

static bool is_constant_to(const struct call *call, unsigned int index, u64 most, u64 *number)
{
	LLVMValueRef value = LLVMGetOperand(call->value, index);

	return LLVMIsAConstantInt(value) && (*number = LLVMConstIntGetZExtValue(value)) <= most;
}

/* Copies, if `variant` is set, or else fills. */
static struct fields write_words(const struct call *call)
{
	struct ir_builder *builder = call->builder;
	u32 words[MOST_COPIED_BYTES / sizeof(u64)];
	u64 size, byte = 0, is_volatile;

	if (!is_constant_to(call, 2, MOST_COPIED_BYTES, &size) || size % sizeof(u64) ||
	    !is_constant_to(call, 3, 0, &is_volatile) ||
	    !(call->variant || is_constant_to(call, 1, UINT8_MAX, &byte)))
		return (struct fields){ { ir_refuse(builder, "a call", call->value) } };
	for (u64 at = 0; at < size; at += sizeof(u64))
		words[at / sizeof(u64)] =
			call->variant
				? ir_load(builder,
					  ir_with(builder, STATEMENT_ADD, argument(call, 1), at),
					  64)
				: ir_constant(builder, 64, byte * (UINT64_MAX / UINT8_MAX));
	for (u64 at = 0; at < size; at += sizeof(u64))
		ir_store(builder, ir_with(builder, STATEMENT_ADD, argument(call, 0), at),
			 words[at / sizeof(u64)]);
	return (struct fields){ 0 };
}

static struct fields ignore(const struct call *call)
{
	return (struct fields){ 0 };
}

/*
 * One that hides a value from the compiler, and no more. Nothing here makes a branch of a mask. One
 * whose result is unused is there to keep the work that leads to it, which selection would drop.
 */
static bool is_value_barrier(LLVMValueRef call)
{
	static const char *const texts[] = {
		"asm \"\", \"=r,0,~{dirflag},~{fpsr},~{flags}\"",
		"asm sideeffect \"\", \"=r,0,~{dirflag},~{fpsr},~{flags}\""
	};
	const char *text = LLVMPrintValueToString(LLVMGetCalledValue(call));

	return LLVMGetNumArgOperands(call) == 1 && LLVMGetFirstUse(call) &&
	       LLVMTypeOf(call) == LLVMTypeOf(LLVMGetOperand(call, 0)) &&
	       (ends_with(text, texts[0]) || ends_with(text, texts[1]));
}

struct fields ir_read_call(struct ir_builder *builder, LLVMValueRef call)
{
	static const struct {
		const char *prefix;
		struct fields (*read)(const struct call *call);
		int variant;
	} intrinsics[] = {
		{ "llvm.uadd.with.overflow.i", with_overflow, STATEMENT_ADD },
		{ "llvm.usub.with.overflow.i", with_overflow, STATEMENT_SUBTRACT },
		{ "llvm.umul.with.overflow.i", with_overflow, STATEMENT_MULTIPLY },
		{ "llvm.x86.addcarry.", with_carry, STATEMENT_ADD },
		{ "llvm.x86.subborrow.", with_carry, STATEMENT_SUBTRACT },
		{ "llvm.fshl.i", funnel_shift, STATEMENT_SHIFT_LEFT },
		{ "llvm.fshr.i", funnel_shift, STATEMENT_SHIFT_RIGHT },
		{ "llvm.umin.i", extreme, LLVMIntULT },
		{ "llvm.umax.i", extreme, LLVMIntUGT },
		{ "llvm.smin.i", extreme, LLVMIntSLT },
		{ "llvm.smax.i", extreme, LLVMIntSGT },
		{ "llvm.bswap.i32", swap_bytes },
		{ "llvm.bswap.i64", swap_bytes },
		{ "llvm.memcpy.p", write_words, true },
		{ "llvm.memmove.p", write_words, true },
		{ "llvm.memset.p", write_words, false },
		{ "llvm.dbg.", ignore },
		{ "llvm.lifetime.", ignore },
		{ "llvm.assume", ignore },
		{ "llvm.experimental.noalias.scope.decl", ignore },
	};
	LLVMValueRef callee = LLVMGetCalledValue(call);
	size_t length;

	if (LLVMIsAInlineAsm(callee))
		return (struct fields){ { is_value_barrier(call)
						  ? ir_operand(builder, call, 0)
						  : ir_refuse(builder, "inline assembly", call) } };
	for (size_t i = 0; i < ARRAY_SIZE(intrinsics) && LLVMIsAFunction(callee); i++)
		if (starts_with(LLVMGetValueName2(callee, &length), intrinsics[i].prefix))
			return intrinsics[i].read(
				&(struct call){ builder, call, intrinsics[i].variant });
	return (struct fields){ { ir_refuse(builder, "a call", call) } };
}
