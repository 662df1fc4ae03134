// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/ir_signatures.h"

#include <llvm-c/Core.h>

#include "object/signature.h"

static bool has_attribute(LLVMValueRef function, unsigned int parameter, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, parameter + 1,
					   LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static enum value_type value_type(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(type)) {
	case LLVMVoidTypeKind:
		return TYPE_VOID;
	case LLVMFloatTypeKind:
		return TYPE_F32;
	case LLVMDoubleTypeKind:
		return TYPE_F64;
	case LLVMX86_FP80TypeKind:
		return TYPE_F80;
	case LLVMPointerTypeKind:
		return TYPE_I64;
	case LLVMVectorTypeKind:
		return TYPE_VECTOR;
	case LLVMIntegerTypeKind:
		for (int size = TYPE_I8; size <= TYPE_I128; size++)
			if (LLVMGetIntTypeWidth(type) <= 8U << (size - TYPE_I8))
				return size;
		return TYPE_UNKNOWN;
	default:
		return TYPE_UNKNOWN;
	}
}

static enum parameter_kind parameter_kind(LLVMValueRef function, unsigned int index)
{
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, index));

	if (has_attribute(function, index, "byval") || has_attribute(function, index, "nest"))
		return PARAMETER_OTHER;
	if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
		return has_attribute(function, index, "noalias") ? PARAMETER_RESTRICT
								 : PARAMETER_POINTER;
	switch (value_type(type)) {
	case TYPE_I8:
	case TYPE_I16:
	case TYPE_I32:
	case TYPE_I64:
		return PARAMETER_INTEGER;
	case TYPE_F32:
		return PARAMETER_FLOAT;
	case TYPE_F64:
		return PARAMETER_DOUBLE;
	case TYPE_VECTOR:
		return PARAMETER_VECTOR;
	default:
		return PARAMETER_OTHER;
	}
}

static bool call_orders_memory(LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call), is_volatile;
	char *text;
	bool clobbers;

	if (LLVMIsAMemIntrinsic(call)) {
		is_volatile = LLVMGetOperand(call, 3);
		return !LLVMIsNull(is_volatile);
	}
	if (!LLVMIsAInlineAsm(callee))
		return false;
	text = LLVMPrintValueToString(callee);
	clobbers = strstr(text, "~{memory}") || strstr(text, "*m");
	LLVMDisposeMessage(text);
	return clobbers;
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
	case LLVMCall:
		return call_orders_memory(instruction);
	default:
		return false;
	}
}

static bool has_ordered_access(LLVMValueRef function)
{
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block))
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
		     instruction = LLVMGetNextInstruction(instruction))
			if (orders_memory(instruction))
				return true;
	return false;
}

static bool has_custom_convention(LLVMValueRef function, enum value_type returns)
{
	unsigned int convention = LLVMGetFunctionCallConv(function);
	const char *keeps_all = "no_caller_saved_registers";

	if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, keeps_all,
					  strlen(keeps_all)))
		return true;
	/* The fast convention differs only in returning more of an aggregate in registers. */
	return convention != LLVMCCallConv && (convention != LLVMFastCallConv ||
					       returns == TYPE_UNKNOWN || returns == TYPE_VECTOR);
}

static void describe_function(LLVMValueRef function, struct buffer *lines)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function);
	enum value_type returns = value_type(LLVMGetReturnType(type));
	size_t room = sizeof(((struct signature *)0)->parameters) - 2, length;
	unsigned int count = LLVMCountParams(function);

	if (count && has_attribute(function, 0, "sret"))
		returns = TYPE_I64;
	buffer_printf(lines, "%s\t", value_type_name(returns));
	for (unsigned int i = 0; i < MIN(count, room); i++)
		buffer_printf(lines, "%c", parameter_kind(function, i));
	if (count > room || LLVMIsFunctionVarArg(type))
		buffer_printf(lines, "%c", PARAMETER_OTHER);
	buffer_printf(lines, "\t%s%s\t%s\n", has_ordered_access(function) ? "o" : "",
		      has_custom_convention(function, returns) ? "c" : "",
		      LLVMGetValueName2(function, &length));
}

static void print_section(const char *lines, struct buffer *assembly)
{
	buffer_printf(assembly, "\n.pushsection %s,\"e\"\n.byte 10", SIGNATURE_SECTION);
	for (; *lines; lines++)
		buffer_printf(assembly, ",%d", (u8)*lines);
	buffer_printf(assembly, "\n.popsection\n");
}

#define ALL_ORDERED "unknown\t\to\t*\n"

void ir_print_signatures(LLVMModuleRef module, bool for_any_compiler, struct buffer *assembly)
{
	struct buffer lines = { 0 };

	for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
	     function = LLVMGetNextFunction(function)) {
		if (LLVMIsDeclaration(function))
			continue;
		if (!for_any_compiler || LLVMGetLinkage(function) != LLVMInternalLinkage)
			describe_function(function, &lines);
		if (for_any_compiler && has_ordered_access(function))
			buffer_printf(&lines, ALL_ORDERED);
	}
	print_section(buffer_text(&lines), assembly);
	buffer_free(&lines);
}

void ir_print_unknown_signatures(struct buffer *assembly)
{
	print_section(ALL_ORDERED, assembly);
}
