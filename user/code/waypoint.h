/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How code with another control flow lines up with the function that it was made of. The checker
 * takes these as hints and trusts none. They travel in a section of the object, which linkers drop.
 */
#ifndef ORDO_CODE_WAYPOINT_H
#define ORDO_CODE_WAYPOINT_H

#include "object/object.h"

/* The first at an offset names the block of the source whose start it stands for. */
struct waypoint {
	u32 offset;
	u32 origin;	  /* of a block of the source */
	u32 laps;	  /* how often the source enters that before the next waypoint */
	s32 stride;	  /* of the counter that induction variables were merged into, or 0 */
	u16 has_new_test; /* the branch that follows tests something else than the source's do */
	u16 ahead;	  /* how many of that block's next iterations the new code has begun */
};

struct waypoints {
	struct waypoint *at;
	size_t count, room;
};

/* Replaces those that the object has for a function. There may be none. */
void waypoints_store(struct object *object, const char *function,
		     const struct waypoints *waypoints);
/* The caller frees them. */
struct waypoints waypoints_load(const struct object *object, const char *function);

#endif
