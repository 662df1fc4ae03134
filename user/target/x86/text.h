/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as AT&T assembly, from LLVM's disassembler. */
#ifndef ORDO_TARGET_X86_TEXT_H
#define ORDO_TARGET_X86_TEXT_H

#include "target/target.h"

#define X86_TRIPLE "x86_64-pc-linux-gnu"

void x86_init_llvm(void);

char *x86_disassemble(const struct insn *insn, char *const *expressions);

char *x86_describe(const struct function *function, const struct insn *insn);
struct text_traits x86_traits_of(const char *text);

#endif
