/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latencies that this process has measured, which isa.latency prefers to its own. In cycles. */
#ifndef ORDO_TARGET_LATENCIES_H
#define ORDO_TARGET_LATENCIES_H

#include "code/insn.h"

/* Equal for instructions that differ only in registers, constants and the place that they read. */
struct latency_form {
	u16 opcode, sum_parts;
	u16 kinds[INSN_MAX_OPERANDS], bits[INSN_MAX_OPERANDS];
};

struct latency_form latency_form_of(const struct insn *insn);
/* A NULL instruction stands for a load from the first-level cache, which others do not include. */
void latencies_set(const struct insn *insn, unsigned int cycles);
/* Leaves `cycles` alone, and returns false, if it has not been measured. */
bool latencies_get(const struct insn *insn, unsigned int *cycles);

#endif
