/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Latencies: this processor's where they have been measured, and otherwise rough ones. */
#ifndef ORDO_TARGET_X86_LATENCY_H
#define ORDO_TARGET_X86_LATENCY_H

#include "code/insn.h"

unsigned int x86_latency(const struct insn *insn);

#endif
