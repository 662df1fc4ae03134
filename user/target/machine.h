/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processor that ordo itself runs on: its clock, its traps, and calls on another stack. */
#ifndef ORDO_TARGET_MACHINE_H
#define ORDO_TARGET_MACHINE_H

#include <signal.h>

#include "base/base.h"

struct processor {
	bool is_amd, has_hypervisor;
	u32 family, model;
};

struct machine_trap {
	const char *kind; /* in words, such as "page fault on write" */
	u64 instruction;  /* its address */
	bool is_page_fault;
};

struct processor machine_processor(void);
/* Its name, which the caller frees. */
char *machine_brand(void);
/* The counter that the stub times with, once earlier instructions have finished. */
u64 machine_ticks(void);
/* From the arguments of a signal handler. */
struct machine_trap machine_read_trap(const siginfo_t *info, const void *context);
/* With the default floating-point state. It survives a callee that ruins saved registers. */
void machine_call_on_stack(u64 function, u64 stack_top);

#endif
