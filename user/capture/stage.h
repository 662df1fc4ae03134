/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A child process with an empty address space, in which a call can have any address that it had in
 * its program. It is traced, so the call's faults come to ordo and its system calls are never made.
 * Functions return false, without reporting it, if Linux refuses.
 */
#ifndef ORDO_CAPTURE_STAGE_H
#define ORDO_CAPTURE_STAGE_H

#include "exec/call.h"
#include "capture/memory.h"

struct stage {
	pid_t child;
	struct memory memory;
	struct thread_registers idle; /* that system calls start from */
};

enum stage_stop {
	STAGE_RETURNED,
	STAGE_LACKS_PAGE,
	STAGE_SYSTEM_CALL,
	STAGE_OVERTIME,
	STAGE_CRASHED,
};

/* What runs on it gets that much processor time. Call stage_close even if it fails. */
bool stage_open(struct stage *stage, double seconds);
void stage_close(struct stage *stage);

bool stage_add_page(struct stage *stage, const struct call_page *page);
/* Sets the registers, and makes the call return to ordo. The top of its stack must be there. */
bool stage_enter(struct stage *stage, const struct captured_call *call);
/* `detail` gets the missing address, or the number of the system call. */
enum stage_stop stage_run(struct stage *stage, u64 *detail);

#endif
