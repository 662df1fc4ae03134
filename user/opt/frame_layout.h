/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A candidate's frame. From the top: saved registers, slots for integers, pooled constants, slots
 * for vectors, and what is kept of the source's frame, which a callee finds where it expects to.
 */
#ifndef ORDO_OPT_FRAME_LAYOUT_H
#define ORDO_OPT_FRAME_LAYOUT_H

#include "opt/candidate.h"

struct frame_layout {
	const struct graph *graph;
	struct frame_shape shape;
	u64 pool;
	/* From the stack pointer. */
	s32 kept, slots[2], pooled, return_address;
};

struct frame_layout frame_layout_make(const struct graph *graph, const struct frame_needs *needs);
struct memory_operand frame_layout_slot(const struct frame_layout *layout, location slot);
struct memory_operand frame_layout_pooled(const struct frame_layout *layout, u8 entry);
/* Gives an operand with a position of the source's stack its base and its offset. */
void frame_layout_locate(const struct frame_layout *layout, struct memory_operand *operand);

#endif
