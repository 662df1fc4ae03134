/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What instructions do, in terms. This is what every proof trusts, and it is tested against the
 * CPU. */
#ifndef ORDO_TARGET_SEMANTICS_H
#define ORDO_TARGET_SEMANTICS_H

#include "code/symbolic.h"

/*
 * Runs an instruction that does not end its block. One without semantics of its own becomes an
 * unknown function of its operands' values, the same whichever registers or memory hold them. Flags
 * that it writes outside `wanted` may become unknown. Returns false, having done nothing, if it is
 * opaque, a fence or locked.
 */
bool semantics_execute(struct symbolic *cpu, const struct insn *insn, regset wanted);
bool semantics_can_execute(const struct insn *insn);
/* Whether it may access memory in other ways than by the loads and stores of code/symbolic.h. */
bool semantics_hide_access(const struct insn *insn);
/* 1 if a conditional branch is taken, or else 0. No term if it is not decided by flags alone. */
term semantics_condition(struct symbolic *cpu, const struct insn *branch);
/* Whether all that it computes is known, so that no unknown function stands for a result. */
bool semantics_are_known(const struct insn *insn);
/* Whether an indirect branch may land on it where others would fault. It does nothing else. */
bool semantics_marks_target(const struct insn *insn);
/* The words of a register that an instruction may read or leave other than zero, at the most. */
unsigned int semantics_words(const struct insn *insn);

#endif
