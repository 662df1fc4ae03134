/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a function's IR instructions say of its memory accesses, its pointers and its callees. */
#ifndef ORDO_TOOLCHAIN_IR_BODY_H
#define ORDO_TOOLCHAIN_IR_BODY_H

#include <llvm-c/Core.h>

#include "object/signature.h"

#define for_each_definition(function, module)                                \
	for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
	     (function) = LLVMGetNextFunction(function))                     \
		if (!LLVMIsDeclaration(function))

/* May set `ordered_memory`, and clear `plain_callees` and `in_bounds`. */
void ir_survey_body(LLVMValueRef function, struct signature *signature);
/* Whether an attribute changes what the function must leave in registers. */
bool ir_changes_saved_registers(LLVMValueRef function);
/* The value of a function's string attribute, or NULL. */
const char *ir_attribute(LLVMValueRef function, const char *key);

#endif
