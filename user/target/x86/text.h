/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as AT&T assembly, from LLVM's disassembler. */
#ifndef ORDO_TARGET_X86_TEXT_H
#define ORDO_TARGET_X86_TEXT_H

#include "base/json.h"
#include "code/function.h"

/*
 * The text of one instruction, or NULL if LLVM does not know it. `expressions[i]` stands for the
 * field of fixup i. The caller frees the result.
 */
char *x86_disassemble(const struct insn *insn, char *const *expressions);

/* For people: fixups appear as names, and the result is never NULL. The caller frees it. */
char *x86_describe(const struct function *function, const struct insn *insn);
/* The same for all of a block's instructions, as an array of strings. */
json_t *x86_describe_block(const struct function *function, u32 block);

#endif
