/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Deriving the lines of object/signature.h from IR. */
#ifndef ORDO_TOOLCHAIN_IR_SIGNATURES_H
#define ORDO_TOOLCHAIN_IR_SIGNATURES_H

#include <llvm-c/Types.h>

#include "base/buffer.h"

/* For the code that is generated from this very IR. */
void ir_print_signatures(LLVMModuleRef module, struct buffer *lines);
/*
 * For any compiler's code of the same source: nothing depends on inlining or on a private treatment
 * of static functions, which have no lines unless `with_statics`. Reserved registers are left to
 * the caller. Unless it `trusts_bodies`, it passes on what they warn of, and promises nothing.
 */
void ir_print_portable_signatures(LLVMModuleRef module, bool trusts_bodies, bool with_statics,
				  struct buffer *lines);

#endif
