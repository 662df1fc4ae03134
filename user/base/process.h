/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Child processes, which is where compilers and users' code run, and Ctrl-C. */
#ifndef ORDO_BASE_PROCESS_H
#define ORDO_BASE_PROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

/* Like fork, but the child ignores Ctrl-C, dumps no core and dies with its parent. */
pid_t process_fork(void);
/* Waits for a child and returns its wait status. */
int process_wait(pid_t child);
/* What a shell makes of such a status: the exit status, or 128 plus the signal. */
int process_shell_status(int status);

struct process_result {
	struct buffer output, errors; /* standard output and error; the caller frees them */
	int status;		      /* as from waitpid */
	bool timed_out;
};

/*
 * Runs `body` in a child whose exit status it returns, for at most `seconds`. The result is
 * true if that status is 0. Nothing is reported.
 */
bool process_call(int (*body)(const void *), const void *argument, double seconds,
		  struct process_result *result);
/* The same for a program on the PATH. One that cannot be started exits with PROCESS_MISSING. */
bool process_run(char *const argv[], double seconds, struct process_result *result);
#define PROCESS_MISSING 127
/* What process_run's child does with `argv`, for one that has something to set up first. */
int process_exec(const void *argument);
void process_result_free(struct process_result *result);

/* From now on the first SIGINT or SIGTERM only makes stop_requested() true. */
void stop_catch_signals(void);
bool stop_requested(void);
/* Whether a deadline on the clock of seconds_now is still to come, and no stop is requested. */
bool time_remains(double deadline);
/* Whether that request is at least `grace` seconds old. */
bool stop_overdue(double grace);
/* What may go on this long after the request still leaves time to end within two seconds. */
#define STOP_GRACE_SECONDS 1.0

#endif
