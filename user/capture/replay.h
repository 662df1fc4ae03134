/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capturing a call and running it again. While the program waits at a function's entry, the call is
 * rehearsed in an empty process, which is given each page of the program's that it faults on. So
 * the program's code and memory are never changed. The program then makes the call itself, and must
 * come to the same end.
 *
 * The first three return NULL, or why the call is of no use, as a phrase such as "it crashes".
 */
#ifndef ORDO_CAPTURE_REPLAY_H
#define ORDO_CAPTURE_REPLAY_H

#include "exec/call.h"
#include "capture/memory.h"

/* With the thread stopped at the entry. The caller frees the call in any case. */
const char *replay_rehearse(pid_t thread, struct memory *memory, struct captured_call *call);
/* With the thread stopped where that call has returned to. */
const char *replay_compare(pid_t thread, const struct memory *memory,
			   const struct captured_call *call);
/* In a new process, from nothing but `call`. */
const char *replay_check(const struct captured_call *call);

/* Whether this process has memory near any of the call's, or may soon have. */
bool replay_is_crowded(const struct captured_call *call, const struct memory *own);

#endif
