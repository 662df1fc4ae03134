/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call sites of a frame's exception table (LSDA), which say where an exception lands. */
#ifndef ORDO_OBJECT_EXCEPTIONS_H
#define ORDO_OBJECT_EXCEPTIONS_H

#include "object/object.h"

#define EXCEPTION_SECTION ".gcc_except_table"

/* Offsets count from the start of the frame's code. */
struct call_site {
	u64 start, end;
	u64 landing_pad; /* or 0 */
	u64 action;
};

struct call_sites {
	VEC(struct call_site) all;
};

static inline bool frame_has_exception_table(const struct frame *frame)
{
	return frame && frame->exception_table.symbol;
}

/* Returns false if the table cannot be read. The caller frees the sites in any case. */
bool exceptions_read(const struct object *object, const struct frame *frame,
		     struct call_sites *sites);
/* Why a table that can be read cannot be written, or NULL. */
const char *exceptions_obstacle(const struct object *object, const struct frame *frame);
/* Replaces the call sites. The actions and types keep their bytes and their alignment. */
void exceptions_write(struct object *object, struct frame *frame, const struct call_sites *sites);

#endif
