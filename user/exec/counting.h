/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shares events out among passes that each fit the core's counters, and removes the stub's part. */
#ifndef ORDO_EXEC_COUNTING_H
#define ORDO_EXEC_COUNTING_H

#include "exec/instrument.h"
#include "exec/runner.h"

#define NO_COLUMN UINT16_MAX

/* Events that are counted together. Every sample is taken once in each pass. */
struct pass {
	struct event events[STUB_COUNTERS];
	u64 overheads[STUB_COUNTERS]; /* in a sample of no calls */
	size_t count;
};

struct counting {
	struct pmu pmu;
	struct event_list list;
	/* At least one. Where costs are counted cycles, that is the first pass's first event. */
	VEC(struct pass) passes;
	int cycles_refusal; /* the errno that keeps cycles from being counted, or 0 */
	u64 seen;	    /* the columns that have been above zero */
	u64 samples;
};

/* `events` may be NULL. Call counting_free even if it fails. */
int counting_init(struct counting *counting, const char *events, int core);
void counting_free(struct counting *counting);

/*
 * Tries the events on the runner's backend, and cycles too if they are wanted. -ENODEV means that
 * it cannot count them, for a reason that is appended to `why`.
 */
int counting_plan(struct counting *counting, struct runner *runner, bool wants_cycles,
		  struct buffer *why);
/* Makes a batch count a pass's events. */
void counting_select(const struct pass *pass, struct batch *batch);
/* Adds a job's counts to the reading of the same number. */
void counting_collect(struct counting *counting, const struct pass *pass, const struct batch *batch,
		      size_t job, struct readings *readings);
/* Says what differs from what was asked for. */
void counting_describe(const struct counting *counting);
/* Names the columns that stayed at zero. */
void counting_warn_of_zeros(const struct counting *counting);

#endif
