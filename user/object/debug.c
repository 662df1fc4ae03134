// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/debug.h"

#include "object/debug_unit.h"
#include "object/elf.h"

#define LONG_FORMAT UINT32_MAX /* in place of a length: 64-bit DWARF */

u32 debug_section(const struct object *object, const char *name)
{
	vec_for_each(section, &object->sections)
		if (section_is_debugging(section) && !section->group && equals(section->name, name))
			return section - object->sections.at;
	return 0;
}

void debug_open_length(struct buffer *out, u8 offset_size)
{
	if (offset_size == 8)
		put(out, 4, LONG_FORMAT);
	put(out, offset_size, 0);
}

void debug_close_length(u8 *start, u64 size, u8 offset_size)
{
	u8 mark = offset_size - 4;

	store_integer(start + mark, offset_size, size - mark - offset_size);
}

static void resolve(const struct object *object, struct section *section)
{
	vec_for_each(relocation, &section->relocations) {
		struct place place = object_place(object, relocation->symbol, relocation->addend);
		bool is_loaded = object->sections.at[place.section].flags & SHF_ALLOC;

		for (size_t size = 4; size <= 8; size += 4)
			if (relocation->type == relocation_of_word(size, false) &&
			    relocation->offset + size <= section->bytes.size)
				store_integer(
					section->bytes.bytes + relocation->offset, size,
					debug_address(is_loaded ? place.section : 0, place.offset));
	}
	vec_free(&section->relocations);
}

struct debug_snapshot debug_snapshot_take(const struct object *object)
{
	struct object *copy = object_clone(object);
	struct debug_snapshot snapshot = { 0 };

	copy->has_eh_frame = copy->has_debug_frame = false;
	vec_for_each(section, &copy->sections) {
		if (section_is_debugging(section) && !section->group &&
		    !ends_with(section->name, ".dwo"))
			resolve(object, section);
		else
			section_remove(section);
	}
	if (elf_write(copy, &snapshot.file) == 0) {
		snapshot.elf = elf_memory((char *)snapshot.file.bytes, snapshot.file.size);
		snapshot.dwarf = dwarf_begin_elf(snapshot.elf, DWARF_C_READ, NULL);
	}
	object_free(copy);
	return snapshot;
}

void debug_snapshot_free(struct debug_snapshot *snapshot)
{
	dwarf_end(snapshot->dwarf);
	elf_end(snapshot->elf);
	buffer_free(&snapshot->file);
}

bool debug_is_present(const struct object *object)
{
	return debug_section(object, ".debug_info") || debug_section(object, ".debug_line");
}

bool debug_is_split(const struct object *object)
{
	struct debug_snapshot snapshot;
	Dwarf_CU *unit = NULL;
	u8 type = 0;

	if (!debug_section(object, ".debug_addr"))
		return false;
	snapshot = debug_snapshot_take(object);
	while (type != DW_UT_skeleton &&
	       dwarf_get_units(snapshot.dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0)
		continue;
	debug_snapshot_free(&snapshot);
	return type == DW_UT_skeleton;
}

static bool follow_in_unit(struct debug_unit *unit)
{
	struct place own_table = { 0 };

	if (unit->type == DW_UT_skeleton && !debug_moves_out(unit->change))
		notice("%s: its .dwo file will show the variables of '%s' where they used to be; "
		       "build it without -gsplit-dwarf to debug that function",
		       unit->object->name, unit->change->name);
	return debug_follow_lines(unit, &own_table) && debug_follow_entries(unit, own_table);
}

/* True also if no unit describes the function, as with a file's top-level assembly. */
static bool follow(Dwarf *dwarf, struct debug_unit *unit)
{
	Dwarf_Addr entry = debug_address(unit->change->section, unit->change->old_start);
	Dwarf_CU *next = NULL;
	int status;

	while ((status = dwarf_get_units(dwarf, next, &next, &unit->version, &unit->type,
					 &unit->die, NULL)) == 0) {
		int covers = dwarf_haspc(&unit->die, entry);

		if (covers)
			return covers > 0 &&
			       dwarf_cu_info(next, NULL, NULL, NULL, NULL, NULL, NULL,
					     &unit->offset_size) == 0 &&
			       follow_in_unit(unit);
	}
	return status > 0 && debug_section(unit->object, ".debug_info");
}

void debug_follow(struct object *object, const struct debug_change *change)
{
	struct debug_unit unit = { object, change };
	struct debug_snapshot snapshot;

	if (!debug_is_present(object))
		return;
	snapshot = debug_snapshot_take(object);
	if (!snapshot.dwarf || !follow(snapshot.dwarf, &unit)) {
		notice("%s: its debugging information cannot be read, and is left out; build it "
		       "with -gdwarf-4 or -gdwarf-5",
		       object->name);
		vec_for_each(section, &object->sections)
			if (section_is_debugging(section))
				section_remove(section);
	}
	debug_snapshot_free(&snapshot);
}
