/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Winning spare registers by saving them around the whole function. The pushes and pops are not
 * instructions of any block: layout adds them for the function's `saved` set.
 */
#ifndef ORDO_TARGET_X86_SAVE_H
#define ORDO_TARGET_X86_SAVE_H

#include "code/function.h"

regset x86_savable(const struct function *function);
void x86_save(struct function *function, regset registers);

/* For layout. */
bool x86_is_exit(const struct insn *insn);
void x86_append_saves(const struct function *function, struct code *code);
/* Remembers the unwind rules first, so that they can be recalled after the exit. */
void x86_append_restores(const struct function *function, struct code *code);
struct cfi x86_rule_with_saves(const struct function *function, struct cfi rule);

#endif
