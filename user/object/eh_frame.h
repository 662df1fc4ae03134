/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Converting between the sections .eh_frame and .debug_frame and an object's frames. */
#ifndef ORDO_OBJECT_EH_FRAME_H
#define ORDO_OBJECT_EH_FRAME_H

#include "object/object.h"

#define DEBUG_FRAME_SECTION ".debug_frame"

/* Fills the object's frames and removes the sections. */
int eh_frame_read(struct object *object);
/* Adds those of the two that the input had, with all of the object's frames. */
void eh_frame_write(struct object *object);

/*
 * Calls `visit` with every offset in the frame's code that its exception table names: the ends of
 * the protected ranges, and the landing pads. Returns false if the table cannot be read.
 */
bool eh_frame_visit_handlers(const struct object *object, const struct frame *frame,
			     void (*visit)(void *context, u64 offset, bool is_landing_pad),
			     void *context);

#endif
