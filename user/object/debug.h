/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping a unit's DWARF true when one of its functions changes. */
#ifndef ORDO_OBJECT_DEBUG_H
#define ORDO_OBJECT_DEBUG_H

#include "object/debug_change.h"
#include "object/object.h"

bool debug_is_present(const struct object *object);
/* Whether variables are described in a .dwo file, which is out of reach. */
bool debug_is_split(const struct object *object);
/*
 * Gives the new code its lines and its name, and takes away its variables and inlined calls.
 * Nothing changes for other functions. DWARF that cannot be read is removed, with a notice.
 */
void debug_follow(struct object *object, const struct debug_change *change);

#endif
