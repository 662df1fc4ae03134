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

#endif
