/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Deriving the section of model/signature.h from IR. */
#ifndef ORDO_TOOLCHAIN_IR_SIGNATURES_H
#define ORDO_TOOLCHAIN_IR_SIGNATURES_H

#include <llvm-c/Types.h>

#include "base/buffer.h"

/*
 * Appends assembly directives that make the section. `for_any_compiler` leaves out what depends on
 * this compiler's inlining and on its private treatment of static functions.
 */
void ir_print_signatures(LLVMModuleRef module, bool for_any_compiler, struct buffer *assembly);
/* The same where no IR can be had, so that any function may have a volatile access. */
void ir_print_unknown_signatures(struct buffer *assembly);

#endif
