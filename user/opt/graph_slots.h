/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which parts of a function's frame are only spills, and so can become values. */
#ifndef ORDO_OPT_GRAPH_SLOTS_H
#define ORDO_OPT_GRAPH_SLOTS_H

#include "opt/graph.h"

struct frame_slot {
	s64 position;
	u16 size;
	u8 class;
	bool is_value;
	location place; /* if it is */
};

struct frame_slots {
	struct frame_slot *at; /* by position */
	size_t count, room;
};

/* Sets what the graph keeps of the frame, and its `location_end`. Returns why not, or NULL. */
const char *frame_slots_find(struct graph *graph, const struct stack_use *use,
			     struct frame_slots *slots);
/* The location that an instruction's memory operand stands for, or NOWHERE. */
location frame_slots_locate(const struct frame_slots *slots, const struct stack_note *note);

#endif
