/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a user's program as a traced child, and stops its running threads on a clock. It keeps its
 * input, output and signals. The processes that it starts are not traced.
 */
#ifndef ORDO_CAPTURE_TRACEE_H
#define ORDO_CAPTURE_TRACEE_H

#include "target/thread.h"

/* The thread is stopped during the first two, and the clock is too. */
struct tracee_observer {
	void (*on_sample)(void *context, pid_t thread, const struct thread_registers *registers);
	void (*on_breakpoint)(void *context, pid_t thread,
			      const struct thread_registers *registers);
	void (*on_thread_end)(void *context, pid_t thread);
	/* At its start, and whenever it becomes another program. It then has one thread. */
	void (*on_program)(void *context, pid_t process);
	void *context;
};

struct tracee_options {
	char *const *argv;
	double limit; /* seconds after which it is told to end, and a little later killed */
	int output;   /* the file that becomes its standard output */
};

/* It is kept up to date while the program runs. */
struct tracee_outcome {
	double seconds;	     /* that it ran for, without `held_seconds` */
	double held_seconds; /* that the observer took */
	int status;	     /* as from waitpid */
	u32 threads;
	bool has_children;
	bool was_ended; /* by ordo: at the limit, or on request */
};

int tracee_run(const struct tracee_options *options, const struct tracee_observer *observer,
	       struct tracee_outcome *outcome);

#endif
