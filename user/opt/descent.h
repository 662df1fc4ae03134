/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which values of a loop are a constant away from what its header found, on every way to them. */
#ifndef ORDO_OPT_DESCENT_H
#define ORDO_OPT_DESCENT_H

#include "opt/draft.h"

struct descent {
	bool is_reached;
	u16 entry; /* the header's value, or NO_INDEX for none */
	u8 bytes;  /* at which the sum wraps; 0 where nothing was added */
	s64 offset;
};

struct descents {
	struct descent **of;	   /* by piece of the loop, and by value */
	struct descent *returning; /* by the header's value: what its home has after a lap */
	size_t count;
};

/* With this, no offset that unrolling makes leaves 32 bits. */
#define MOST_OFFSET ((s64)BIT(20))

bool node_adds_constant(const struct node *node);
/* The loop's pieces must be the old graph's. */
struct descents descents_find(const struct draft *draft, u32 header, const u64 *members);
void descents_free(struct descents *descents);

#endif
