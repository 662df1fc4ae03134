/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the editors of DWARF share: libdw reads a snapshot, and the object itself is changed. */
#ifndef ORDO_OBJECT_DEBUG_UNIT_H
#define ORDO_OBJECT_DEBUG_UNIT_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "object/debug_change.h"
#include "object/encoding.h"

#define ADDRESS_SIZE 8

/* The debug sections with their relocations applied, since libdw applies none. */
struct debug_snapshot {
	struct buffer file;
	Elf *elf;
	Dwarf *dwarf;
};

/* Its `dwarf` is NULL if they cannot be read. */
struct debug_snapshot debug_snapshot_take(const struct object *object);
void debug_snapshot_free(struct debug_snapshot *snapshot);

/* The compilation unit that describes the changed function. */
struct debug_unit {
	struct object *object;
	const struct debug_change *change;
	Dwarf_Die die;
	Dwarf_Half version;
	u8 type, offset_size;
};

/* In the snapshot, each section has addresses of its own. */
static inline Dwarf_Addr debug_address(u32 section, u64 offset)
{
	return ((u64)section << 32) + offset;
}

static inline struct place debug_place(Dwarf_Addr address)
{
	return (struct place){ address >> 32, (u32)address };
}

static inline bool debug_moves_out(const struct debug_change *change)
{
	return change->start - change->old_start >= change->old_size;
}

/* The section of that name outside all groups, or 0. */
u32 debug_section(const struct object *object, const char *name);
/* Every contribution to a section starts with its length. These leave room for it, and fill it. */
void debug_open_length(struct buffer *out, u8 offset_size);
void debug_close_length(u8 *start, u64 size, u8 offset_size);

/*
 * Rewrites the unit's line table. A function that moves out gets a table of its own, whose place
 * goes to `own_table`. Returns false if the table cannot be read.
 */
bool debug_follow_lines(struct debug_unit *unit, struct place *own_table);
/* The same for the unit's entries. `own_table` is in section 0 if there are no lines. */
bool debug_follow_entries(struct debug_unit *unit, struct place own_table);

#endif
