/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a function of LLVM's IR to a routine, and its new code back. Both run in LLVM's child
 * process. */
#ifndef ORDO_TOOLCHAIN_IR_ROUTINE_H
#define ORDO_TOOLCHAIN_IR_ROUTINE_H

#include <llvm-c/Core.h>

#include "code/routine.h"

/* Returns false, and says why, at the first thing that it does not positively understand. */
bool ir_read_routine(LLVMValueRef function, struct routine *routine, struct buffer *why);
/* Makes it a function with the same name, linkage and section that has only this assembly. */
void ir_replace_body(LLVMValueRef function, const char *assembly);

#endif
