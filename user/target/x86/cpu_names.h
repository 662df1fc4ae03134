/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What compilers call the processors that are newer than the oldest compiler that ordo works with.
 */
#ifndef ORDO_TARGET_X86_CPU_NAMES_H
#define ORDO_TARGET_X86_CPU_NAMES_H

#include "base/base.h"

struct cpu_name {
	const char *name;    /* for -march; NULL for a processor that is not in the table */
	const char *as_good; /* an older name for the same cores, or NULL */
	int first_clang;     /* the first version that recognises it */
};

/* `signature` is what CPUID's leaf 1 gives in eax. */
struct cpu_name x86_cpu_name(bool is_amd, u32 signature);
struct cpu_name x86_host_cpu_name(void);
/* Whether a compiler for which -march=native came to `resolved` has failed to recognise `cpu`. */
bool x86_cpu_is_mistaken(struct cpu_name cpu, const char *resolved);

#endif
