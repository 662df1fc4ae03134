/* SPDX-License-Identifier: GPL-2.0 */
/* Carries out a "run" request on its core, and writes the reply as the jobs finish. */
#ifndef ORDO_BATCH_H
#define ORDO_BATCH_H

#include <linux/workqueue.h>

#include "window.h"

struct ordo_batch {
	struct ordo_run run; /* its jobs are those still to do */
	struct ordo_space *space;
	struct ordo_writer *reply;
	size_t results_mark;
	u32 finished;
	bool ever_interruptible;
	struct ordo_counters counters; /* held only inside ordo_batch_continue() */

	/* The job in hand. */
	struct ordo_job job;
	bool attempted;
	u32 retakes, timeouts, losses;
	ktime_t longest;
	struct ordo_outcome outcome; /* of its last window */

	/* The turn in hand. */
	struct work_struct work;
	unsigned int guard;
	bool done;
};

int ordo_batch_init(void);
void ordo_batch_exit(void);

/* The batch borrows @space, @reply and the request's bytes until it is done. */
void ordo_batch_begin(struct ordo_batch *batch, const struct ordo_run *run,
		      struct ordo_space *space, struct ordo_writer *reply);

/*
 * Returns 0 once the reply is whole, -ERESTARTSYS if a signal came first, after which it can be
 * called again, -ENODEV if the cores that it needs are not online, and -ENODATA if its events
 * cannot be counted.
 */
int ordo_batch_continue(struct ordo_batch *batch, struct ordo_why *why);

#endif
