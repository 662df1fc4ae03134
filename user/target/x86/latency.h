/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rough latencies, the same for every recent core. They only seed a search that then measures. */
#ifndef ORDO_TARGET_X86_LATENCY_H
#define ORDO_TARGET_X86_LATENCY_H

#include "code/insn.h"

unsigned int x86_latency(const struct insn *insn);

#endif
