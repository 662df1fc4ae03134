/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping a unit's DWARF true when one of its functions changes. */
#ifndef ORDO_OBJECT_DEBUG_H
#define ORDO_OBJECT_DEBUG_H

#include "base/words.h"
#include "object/debug_change.h"
#include "object/object.h"

/* The source line of the code from an offset of a function on. Line 0 is none. */
struct source_row {
	u32 offset, file, line;
};

struct source_map {
	struct words files;
	VEC(struct source_row) rows; /* by offset */
};

/* Code that is inlined from a system's header gets the line that called it. */
struct source_map debug_map_source(const struct object *object, u32 symbol);
/* NULL if the offset has no line. */
const struct source_row *source_map_find(const struct source_map *map, u32 offset);
void source_map_free(struct source_map *map);

bool debug_is_present(const struct object *object);
/* Whether variables are described in a .dwo file, which is out of reach. */
bool debug_is_split(const struct object *object);
/*
 * Gives the new code its lines and its name, and takes away its variables and inlined calls.
 * Nothing changes for other functions. DWARF that cannot be read is removed, with a notice.
 */
void debug_follow(struct object *object, const struct debug_change *change);

#endif
