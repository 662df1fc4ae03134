// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/ir_body.h"

const char *ir_attribute(LLVMValueRef function, const char *key)
{
	LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
		function, LLVMAttributeFunctionIndex, key, strlen(key));
	unsigned int length;

	return attribute ? LLVMGetStringAttributeValue(attribute, &length) ?: "" : NULL;
}

bool ir_changes_saved_registers(LLVMValueRef function)
{
	return ir_attribute(function, "no_caller_saved_registers") ||
	       ir_attribute(function, "no_callee_saved_registers") ||
	       ir_attribute(function, "zero-call-used-regs");
}

static bool is_call(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr;
}

/* An empty statement only hides a value from the optimiser. Any other may do anything. */
static bool is_assembly_with_code(LLVMValueRef callee)
{
	char *text;
	bool has_code;

	if (!LLVMIsAInlineAsm(callee))
		return false;
	text = LLVMPrintValueToString(callee);
	has_code = !strstr(text, " \"\", \"");
	LLVMDisposeMessage(text);
	return has_code;
}

/* `text` is a statement as LLVM prints it: keywords, then its code and constraints in quotes. */
static bool is_volatile_access(const char *text)
{
	/* In AT&T and Intel syntax, after a segment, and by the modifiers that print an address. */
	static const char *const signs[] = { "(", "[", "s:", ":a}", ":P}" };
	const char *keyword = strstr(text, "asm sideeffect ");
	const char *code = keyword ? strchr(keyword, '"') : NULL;
	const char *end = code ? strchr(code + 1, '"') : NULL;

	if (!end || end == code + 1)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (memmem(code, end - code, signs[i], strlen(signs[i])))
			return true;
	/* This marks a constraint whose operand is passed by its address. */
	return strchr(end, '*');
}

static bool assembly_orders_memory(LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call);
	char *text = LLVMPrintValueToString(callee);
	bool clobbers = strstr(text, "~{memory}") || strstr(text, "*m") || is_volatile_access(text);
	bool has_operands = LLVMGetNumArgOperands(call) ||
			    LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind;

	LLVMDisposeMessage(text);
	/* gcc takes a statement without operands to clobber memory. */
	return clobbers || (!has_operands && is_assembly_with_code(callee));
}

static bool call_orders_memory(LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call);
	size_t length;
	const char *name = LLVMGetValueName2(callee, &length);

	if (LLVMIsAMemIntrinsic(call))
		return !LLVMIsNull(LLVMGetOperand(call, 3));
	if (LLVMIsAInlineAsm(callee))
		return assembly_orders_memory(call);
	/* Where clang calls a library, another compiler may emit a plain move, or nothing. */
	return starts_with(name, "__atomic_") || starts_with(name, "__sync_") ||
	       equals(name, "__kmpc_flush");
}

static bool orders_memory(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMStore:
		return LLVMGetVolatile(instruction) ||
		       LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
	case LLVMFence:
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return true;
	default:
		return is_call(instruction) && call_orders_memory(instruction);
	}
}

static bool is_plain_call(LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call);
	unsigned int convention = LLVMGetInstructionCallConv(call);

	return (convention == LLVMCCallConv || convention == LLVMFastCallConv) &&
	       !is_assembly_with_code(callee) &&
	       !(LLVMIsAFunction(callee) && ir_changes_saved_registers(callee));
}

/* As are the ends of arrays in the vectoriser's tests for overlap. */
static bool is_only_compared(LLVMValueRef pointer)
{
	for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		if (!LLVMIsAICmpInst(user) && !(LLVMIsABitCastInst(user) && is_only_compared(user)))
			return false;
	}
	return true;
}

/* `value` is an instruction or a constant expression. */
static bool may_leave_object(LLVMValueRef value)
{
	LLVMOpcode opcode = LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
						       : LLVMGetInstructionOpcode(value);

	if (opcode == LLVMIntToPtr || (opcode == LLVMGetElementPtr && !LLVMIsInBounds(value)))
		return !is_only_compared(value);
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		LLVMValueRef operand = LLVMGetOperand(value, i);

		if (LLVMIsAConstantExpr(operand) ? may_leave_object(operand)
						 : is_assembly_with_code(operand))
			return true;
	}
	return false;
}

void ir_survey_body(LLVMValueRef function, struct signature *signature)
{
	signature->avoids_vectors |=
		strstr(ir_attribute(function, "target-features") ?: "", "-sse2") != NULL;
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block)) {
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
		     instruction = LLVMGetNextInstruction(instruction)) {
			signature->ordered_memory |= orders_memory(instruction);
			signature->plain_callees &=
				!is_call(instruction) || is_plain_call(instruction);
			signature->in_bounds &= !may_leave_object(instruction);
		}
	}
}
