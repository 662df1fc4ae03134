/* SPDX-License-Identifier: GPL-2.0 */
/* A window is one call of a payload, in ring 3, on a CPU that is taken from Linux meanwhile. */
#ifndef ORDO_WINDOW_H
#define ORDO_WINDOW_H

#include "counters.h"

struct ordo_outcome {
	enum {
		ORDO_RETURNED,
		ORDO_INTERRUPTED,
		ORDO_FAULTED,
		ORDO_LOST_COUNTER /* and the payload never started */
	} end;
	const char *kind; /* of a fault, as the protocol names it */
	u64 instruction;  /* where the payload stopped; 0 if it never started */
	u64 address;	  /* that a page fault touched */
	bool has_address;
};

/* Fails, and logs why, on a machine where a window would not be safe. */
int ordo_window_init(void);
void ordo_window_exit(void);

/*
 * For a kernel thread bound to one CPU, with the watchdog armed. Only one window can be open in
 * the whole machine. An interrupt that ends it has reached Linux, or is on its way, on return.
 */
void ordo_window_run(struct ordo_space *space, const struct ordo_counters *counters,
		     bool interruptible, struct ordo_outcome *outcome);

#endif
