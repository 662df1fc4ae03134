/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What became of a function, as far as its debugging information is concerned. */
#ifndef ORDO_OBJECT_DEBUG_CHANGE_H
#define ORDO_OBJECT_DEBUG_CHANGE_H

#include "base/base.h"

/* An instruction's offset in the new function, and in the old one. */
struct debug_origin {
	u32 offset, origin;
};

/* The new code lies within the old, or else at addresses that nothing describes yet. */
struct debug_change {
	const char *name;
	u32 section;
	u64 old_start, old_size, start, size;
	VEC(struct debug_origin) origins; /* by offset; one beyond the old function is not known */
};

#endif
