/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One call of a workload's entry, with its secrets followed to where they could show in its time.
 */
#ifndef ORDO_EXEC_EXPOSURE_H
#define ORDO_EXEC_EXPOSURE_H

#include "exec/taint.h"
#include "exec/workload.h"

/* So many branches or addresses that are computed from many words count as verdicts. */
#define MOST_VERDICTS 8

struct exposure_options {
	struct stimulus stimulus;
	double timeout;
	u32 patience; /* a multiple of the usual limits */
	/* Of struct input_word. All other writable data and integer arguments are secret. */
	struct table *public;
	/* Adds to those what decides a branch or an address, other than by a verdict. */
	bool learns;
};

struct exposure {
	u64 counts[CHANNEL_COUNT];	/* executions that a secret had a part in */
	char places[CHANNEL_COUNT][96]; /* of the first of each, as "name+0x10" */
	double effort;			/* the share of the usual limits that it took */
	bool is_cut_short, has_lost_track;
};

/* A failure is described in `why`. */
int exposure_measure(const struct workload *workload, const struct exposure_options *options,
		     struct exposure *exposure, struct buffer *why);

#endif
