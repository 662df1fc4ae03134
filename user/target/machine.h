/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processor that ordo itself runs on: its clock, its traps, and calls on another stack. */
#ifndef ORDO_TARGET_MACHINE_H
#define ORDO_TARGET_MACHINE_H

#include <signal.h>

#include "base/base.h"

struct machine_trap {
	const char *kind; /* in words, such as "page fault on write" */
	u64 instruction;  /* its address */
	bool is_page_fault;
};

/* The counter that the stub times with. */
u64 machine_ticks(void);
/* From the arguments of a signal handler. */
struct machine_trap machine_read_trap(const siginfo_t *info, const void *context);
/* With the default floating-point state. It survives a callee that ruins saved registers. */
void machine_call_on_stack(u64 function, u64 stack_top);

#endif
