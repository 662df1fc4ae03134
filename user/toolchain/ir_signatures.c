// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/ir_signatures.h"

#include <llvm-c/Core.h>

#include "base/words.h"
#include "toolchain/ir_body.h"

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

static bool has_custom_convention(LLVMValueRef function, enum value_type returns)
{
	unsigned int convention = LLVMGetFunctionCallConv(function);

	/* The fast convention differs only in returning more of an aggregate in registers. */
	return ir_changes_saved_registers(function) ||
	       (convention != LLVMCCallConv && (convention != LLVMFastCallConv ||
						returns == TYPE_UNKNOWN || returns == TYPE_VECTOR));
}

/* Whether `value` is in a list that __attribute__((used)) makes, perhaps behind a cast. */
static bool is_marked_used(LLVMValueRef value)
{
	size_t length;

	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);
		const char *name = LLVMGetValueName2(user, &length);

		if (LLVMIsAGlobalValue(user)
			    ? starts_with(name, "llvm.") && ends_with(name, ".used")
			    : LLVMIsAConstant(user) && is_marked_used(user))
			return true;
	}
	return false;
}

/* `signature` comes with what the body says. */
static void describe_function(LLVMValueRef function, struct signature signature,
			      struct buffer *lines)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function);
	size_t room = sizeof(signature.parameters) - 2, length;
	unsigned int count = LLVMCountParams(function);
	const char *name = LLVMGetValueName2(function, &length);

	signature.returns = count && has_attribute(function, 0, "sret")
				    ? TYPE_I64
				    : value_type(LLVMGetReturnType(type));
	for (unsigned int i = 0; i < MIN(count, room); i++)
		signature.parameters[i] = (char)parameter_kind(function, i);
	for (unsigned int i = 0; i < count; i++)
		signature.has_narrow_parameter |= has_attribute(function, i, "zeroext") ||
						  has_attribute(function, i, "signext");
	signature.is_marked_used = is_marked_used(function);
	if (count > room || LLVMIsFunctionVarArg(type))
		signature.parameters[MIN(count, room)] = PARAMETER_OTHER;
	signature.custom_convention = has_custom_convention(function, signature.returns);
	signature_print(&signature, name, lines);
}

static const struct signature innocent = { .plain_callees = true, .in_bounds = true };

static void print_named_registers(LLVMModuleRef module, struct buffer *lines)
{
	static const char prefix[] = "llvm.named.register.";
	size_t length;

	for (LLVMNamedMDNodeRef node = LLVMGetFirstNamedMetadata(module); node;
	     node = LLVMGetNextNamedMetadata(node)) {
		const char *name = LLVMGetNamedMetadataName(node, &length);

		if (starts_with(name, prefix))
			signature_print_reserved(name + strlen(prefix), lines);
	}
}

/* Where clang has -ffixed-REGISTER, it is a feature of every function. */
static void print_fixed_registers(LLVMModuleRef module, struct buffer *lines)
{
	static const char prefix[] = "+reserve-";
	struct words features = { 0 };

	for_each_definition(function, module)
		if (!features.count)
			words_split(&features, ir_attribute(function, "target-features") ?: "",
				    ',');
	vec_for_each(feature, &features)
		if (starts_with(*feature, prefix))
			signature_print_reserved(*feature + strlen(prefix), lines);
	words_free(&features);
}

void ir_print_signatures(LLVMModuleRef module, struct buffer *lines)
{
	for_each_definition(function, module) {
		struct signature signature = innocent;

		ir_survey_body(function, &signature);
		describe_function(function, signature, lines);
	}
	signature_print(&(struct signature){ 0 }, SIGNATURE_OF_ALL, lines);
	signature_print_reserved("", lines);
	print_named_registers(module, lines);
	print_fixed_registers(module, lines);
}

void ir_print_portable_signatures(LLVMModuleRef module, bool trusts_bodies, bool with_statics,
				  struct buffer *lines)
{
	struct signature all = trusts_bodies ? innocent : (struct signature){ 0 };
	size_t assembly;

	/* Any body may have been inlined into any other. */
	for_each_definition(function, module)
		ir_survey_body(function, &all);
	for_each_definition(function, module)
		if (with_statics || LLVMGetLinkage(function) != LLVMInternalLinkage ||
		    is_marked_used(function))
			describe_function(function, all, lines);
	/* The rest are static functions and their clones, unless assembly defines some. */
	LLVMGetModuleInlineAsm(module, &assembly);
	all.plain_callees &= !assembly;
	all.in_bounds &= !assembly;
	signature_print(&all, SIGNATURE_OF_ALL, lines);
}
