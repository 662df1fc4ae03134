/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What compilers call the processors that are newer than the oldest compiler that ordo works with.
 */
#ifndef ORDO_TARGET_X86_CPU_NAMES_H
#define ORDO_TARGET_X86_CPU_NAMES_H

#include "target/target.h"

/* `signature` is what CPUID's leaf 1 gives in eax. */
struct cpu_name x86_cpu_name(bool is_amd, u32 signature);
struct cpu_name x86_host_cpu_name(void);
/* Instructions that its narrowest core issues in a cycle, or 0 if that is not known. */
unsigned int x86_host_least_width(void);
bool x86_cpu_is_mistaken(struct cpu_name cpu, const char *resolved);

#endif
