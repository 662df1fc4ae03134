/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What of a counted loop's header can be done iterations ahead: all that follows from the counters
 * and from memory that the loop does not write. A node's lead is by how many.
 */
#ifndef ORDO_OPT_STAGES_H
#define ORDO_OPT_STAGES_H

#include "opt/induction.h"

#define MOST_LEAD 3

struct stages {
	u8 *leads;	/* by node */
	bool *is_local; /* by node: so cheap that each stage has its own */
	u8 *last_needs; /* by value: the least lead of its users */
};

/*
 * A loop of one region gets `laps` + 1 stages of about equal latency. Any other gets two, of which
 * the first has all that it can. False if no load would lead, or a stage would be empty.
 */
bool stages_choose(const struct draft *draft, const struct counted_loop *loop, u32 laps,
		   struct stages *stages);
/* Also after false. */
void stages_free(struct stages *stages);

static inline u8 stages_lead_of(const struct stages *stages, const struct region *region, u16 value)
{
	u16 node = region->values.at[value].node;

	return node == NO_INDEX ? 0 : stages->leads[node];
}

#endif
