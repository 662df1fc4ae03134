/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running both machines to the next place where they can be compared. */
#ifndef ORDO_VERIFY_SEGMENT_H
#define ORDO_VERIFY_SEGMENT_H

#include "verify/agreement.h"

enum stop {
	STOP_JOIN, /* at the start of a block that several lead to */
	STOP_EVENT,
	STOP_BRANCH,
	STOP_INDIRECT,
	STOP_EXIT,
	STOP_END, /* of a block that nothing follows */
};

struct route {
	enum stop stop;
	struct position end;
	u32 blocks; /* that it enters on the way */
};

/* By block: whether several lead to it, the entry counting as one. The caller frees it. */
bool *route_find_joins(const struct function *function);
/* Where a side stops next. `is_join` may be NULL for none. `has_entered` makes its own place count.
 */
struct route route_find(const struct function *function, const bool *is_join, struct position from,
			bool has_entered);
/* Runs a machine along a route, up to the start of its `blocks`th block, or else to its end. */
void route_follow(struct agreement *agreement, struct machine *machine, const struct route *route,
		  u32 blocks);

#endif
