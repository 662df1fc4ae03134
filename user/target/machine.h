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
/* The same with another thread pointer. Only handlers from machine_catch may run meanwhile. */
void machine_call_as_thread(u64 function, u64 stack_top, u64 thread_pointer);
/* The one that a call has which is in progress, even while a handler runs. */
u64 machine_thread_pointer(void);
/* Installs a handler that runs on the alternate stack, and with the process's own thread pointer.
 */
void machine_catch(int signal, void (*handler)(int, siginfo_t *, void *));

#endif
