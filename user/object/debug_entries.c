// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Entries name each other by offset, from many places, so none may move or change its size. The
 * function's old entry and its scopes are left without code, which takes their variables out of
 * every debugger's sight. A new entry, which takes name and type from the old, has the new code.
 * It comes last in its unit, or in a unit of its own if it lies outside the old one's addresses.
 */
#include "object/debug_unit.h"

#define DEEPEST_SCOPE 1000

struct editor {
	struct debug_unit *unit;
	u32 info;	    /* the section */
	Dwarf_Off original; /* the function's old entry, or 0 */
	/* Each new entry gets an abbreviation of its own, at the end of the unit's. */
	struct section entries, abbreviations;
	struct place abbreviations_start, abbreviations_end;
	u32 last_code;
	Dwarf_Off unit_start, unit_end;
	bool failed;
};

static u64 offset_of(Dwarf_Die *die, const Dwarf_Attribute *attribute)
{
	return dwarf_dieoffset(die) + (attribute->valp - (u8 *)die->addr);
}

/* Makes a relocated field lead to another place. */
static void redirect(struct editor *editor, u64 field, struct place place)
{
	struct object *object = editor->unit->object;
	struct section *info = &object->sections.at[editor->info];
	struct relocation *relocation = (struct relocation *)section_relocation_at(info, field);

	if (!relocation || !place.section || place.section >= object->sections.count) {
		editor->failed = true;
		return;
	}
	relocation->symbol = object->sections.at[place.section].symbol;
	relocation->addend = place.offset;
}

static void empty_extent(struct editor *editor, Dwarf_Die *die, Dwarf_Attribute *end)
{
	static const u8 sizes[] = {
		[DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4, [DW_FORM_data8] = 8
	};
	u8 *field =
		editor->unit->object->sections.at[editor->info].bytes.bytes + offset_of(die, end);
	Dwarf_Word length;
	Dwarf_Addr start;

	if (end->form == DW_FORM_addr && dwarf_lowpc(die, &start) == 0) {
		redirect(editor, offset_of(die, end), debug_place(start));
	} else if (end->form == DW_FORM_udata && dwarf_formudata(end, &length) == 0) {
		while ((*field &= 0x80))
			field++;
	} else if (end->form < ARRAY_SIZE(sizes) && sizes[end->form] &&
		   dwarf_formudata(end, &length) == 0) {
		memset(field, 0, sizes[end->form]);
	} else {
		editor->failed = true;
	}
}

/* The end of a list is an empty list. */
static void empty_ranges(struct editor *editor, Dwarf_Die *die, Dwarf_Attribute *list)
{
	struct debug_unit *unit = editor->unit;
	u32 index = debug_section(unit->object,
				  unit->version >= 5 ? ".debug_rnglists" : ".debug_ranges");
	struct cursor cursor = cursor_at(unit->object, &unit->object->sections.at[editor->info],
					 offset_of(die, list));
	struct buffer *lists = &unit->object->sections.at[index].bytes;
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	ptrdiff_t last = 0, next;
	Dwarf_Word table;
	u64 slot;

	while ((next = dwarf_ranges(die, last, &base, &start, &end)) > 0)
		last = next;
	editor->failed |= next < 0;
	if (!last)
		return;
	if (list->form != DW_FORM_rnglistx) {
		redirect(editor, cursor.at, (struct place){ index, last });
	} else if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_rnglists_base, &attribute),
				   &table)) {
		editor->failed = true;
	} else {
		slot = table + take_leb(&cursor, false) * unit->offset_size;
		if (slot < lists->size && slot + unit->offset_size <= lists->size)
			store_integer(lists->bytes + slot, unit->offset_size, last - table);
	}
}

static void empty_scopes(struct editor *editor, Dwarf_Die *die, bool is_inside, int depth)
{
	const struct debug_change *change = editor->unit->change;
	Dwarf_Attribute attribute;
	Dwarf_Die child;
	int status;

	/* A nested function is code of its own. */
	if (dwarf_tag(die) == DW_TAG_subprogram) {
		is_inside = dwarf_haspc(die, debug_address(change->section, change->old_start)) > 0;
		if (is_inside)
			editor->original = dwarf_dieoffset(die);
	}
	if (is_inside && dwarf_attr(die, DW_AT_high_pc, &attribute))
		empty_extent(editor, die, &attribute);
	else if (is_inside && dwarf_attr(die, DW_AT_ranges, &attribute))
		empty_ranges(editor, die, &attribute);
	status = depth < DEEPEST_SCOPE ? dwarf_child(die, &child) : -1;
	for (; status == 0; status = dwarf_siblingof(&child, &child))
		empty_scopes(editor, &child, is_inside, depth + 1);
	editor->failed |= status < 0;
}

static bool measure_unit(struct editor *editor)
{
	struct debug_unit *unit = editor->unit;
	Dwarf_Abbrev *abbreviation;
	size_t size = 0, length;
	Dwarf_Off start;

	editor->unit_start = dwarf_dieoffset(&unit->die) - dwarf_cuoffset(&unit->die);
	if (dwarf_next_unit(dwarf_cu_getdwarf(unit->die.cu), editor->unit_start, &editor->unit_end,
			    NULL, NULL, &start, NULL, NULL, NULL, NULL) ||
	    editor->unit_end > unit->object->sections.at[editor->info].size)
		return false;
	while ((abbreviation = dwarf_getabbrev(&unit->die, size, &length)) != DWARF_END_ABBREV) {
		if (!abbreviation)
			return false;
		editor->last_code = MAX(editor->last_code, dwarf_getabbrevcode(abbreviation));
		size += length;
	}
	editor->abbreviations_start =
		(struct place){ debug_section(unit->object, ".debug_abbrev"), (s64)start };
	editor->abbreviations_end = editor->abbreviations_start;
	editor->abbreviations_end.offset += (s64)size;
	return true;
}

static void open_entry(struct editor *editor, u32 tag, bool has_children)
{
	put_leb(&editor->entries.bytes, ++editor->last_code, false);
	put_leb(&editor->abbreviations.bytes, editor->last_code, false);
	put_leb(&editor->abbreviations.bytes, tag, false);
	put(&editor->abbreviations.bytes, 1, has_children);
}

static void declare(struct editor *editor, u32 attribute, u32 form)
{
	put_leb(&editor->abbreviations.bytes, attribute, false);
	put_leb(&editor->abbreviations.bytes, form, false);
}

static void add_text(struct editor *editor, u32 attribute, const char *text)
{
	if (!text)
		return;
	declare(editor, attribute, DW_FORM_string);
	buffer_append(&editor->entries.bytes, text, strlen(text) + 1);
}

static void add_place(struct editor *editor, u32 attribute, u32 form, size_t size,
		      struct place place)
{
	declare(editor, attribute, form);
	put_place(&editor->entries, size, editor->unit->object, place);
}

/* Both kinds of entry end with the addresses of the new code. */
static void close_entry(struct editor *editor)
{
	const struct debug_change *change = editor->unit->change;
	struct place place = { change->section, (s64)change->start };

	add_place(editor, DW_AT_low_pc, DW_FORM_addr, ADDRESS_SIZE, place);
	place.offset += (s64)change->size;
	add_place(editor, DW_AT_high_pc, DW_FORM_addr, ADDRESS_SIZE, place);
	declare(editor, 0, 0);
}

static void add_function(struct editor *editor)
{
	const struct debug_unit *unit = editor->unit;

	open_entry(editor, DW_TAG_subprogram, false);
	if (editor->original)
		add_place(editor, DW_AT_specification, DW_FORM_ref_addr,
			  unit->version > 2 ? unit->offset_size : ADDRESS_SIZE,
			  (struct place){ editor->info, (s64)editor->original });
	else
		add_text(editor,
			 starts_with(unit->change->name, "_Z") ? DW_AT_linkage_name : DW_AT_name,
			 unit->change->name);
	close_entry(editor);
}

static void add_to_old_unit(struct editor *editor)
{
	struct object *object = editor->unit->object;
	u64 size = editor->unit_end - editor->unit_start;

	add_function(editor);
	debug_close_length(object->sections.at[editor->info].bytes.bytes + editor->unit_start,
			   size + editor->entries.bytes.size, editor->unit->offset_size);
	/* Before the zero that ends the unit's children. */
	object_replace(object, (struct place){ editor->info, (s64)editor->unit_end - 1 }, 0,
		       &editor->entries);
}

static void put_unit_header(struct editor *editor)
{
	const struct debug_unit *unit = editor->unit;
	struct buffer *out = &editor->entries.bytes;

	debug_open_length(out, unit->offset_size);
	put(out, 2, unit->version);
	if (unit->version >= 5) {
		put(out, 1, DW_UT_compile);
		put(out, 1, ADDRESS_SIZE);
	}
	put_place(&editor->entries, unit->offset_size, unit->object, editor->abbreviations_start);
	if (unit->version < 5)
		put(out, 1, ADDRESS_SIZE);
}

/* Where there is an index of units by address, its readers look nowhere else. */
static void add_to_address_index(const struct debug_unit *unit, struct place new_unit)
{
	const struct debug_change *change = unit->change;
	u32 index = debug_section(unit->object, ".debug_aranges");
	struct section set = { 0 };

	if (!index)
		return;
	debug_open_length(&set.bytes, unit->offset_size);
	put(&set.bytes, 2, 2);
	put_place(&set, unit->offset_size, unit->object, new_unit);
	put(&set.bytes, 2, ADDRESS_SIZE);
	buffer_extend(&set.bytes, align_up(set.bytes.size, 2UL * ADDRESS_SIZE) - set.bytes.size);
	put_place(&set, ADDRESS_SIZE, unit->object,
		  (struct place){ change->section, (s64)change->start });
	put(&set.bytes, ADDRESS_SIZE, change->size);
	buffer_extend(&set.bytes, 2UL * ADDRESS_SIZE);
	debug_close_length(set.bytes.bytes, set.bytes.size, unit->offset_size);
	object_replace(unit->object,
		       (struct place){ index, (s64)unit->object->sections.at[index].size }, 0,
		       &set);
}

/* A skeleton has no name, but its line table's first file is the source. */
static const char *source_name(Dwarf_Die *die)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_diename(die) || dwarf_getsrcfiles(die, &files, &count))
		return dwarf_diename(die);
	return dwarf_filesrc(files, count > 1, NULL, NULL);
}

static void add_unit(struct editor *editor, struct place lines)
{
	static const u32 inherited[] = { DW_AT_producer, DW_AT_comp_dir };
	struct debug_unit *unit = editor->unit;
	struct place place = { editor->info, (s64)unit->object->sections.at[editor->info].size };
	u32 old_offset_form = unit->offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
	struct buffer *out = &editor->entries.bytes;
	Dwarf_Attribute attribute;

	put_unit_header(editor);
	open_entry(editor, DW_TAG_compile_unit, true);
	add_text(editor, DW_AT_name, source_name(&unit->die));
	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++)
		add_text(editor, inherited[i],
			 dwarf_formstring(dwarf_attr(&unit->die, inherited[i], &attribute)));
	if (dwarf_srclang(&unit->die) > 0) {
		declare(editor, DW_AT_language, DW_FORM_data2);
		put(out, 2, dwarf_srclang(&unit->die));
	}
	if (lines.section)
		add_place(editor, DW_AT_stmt_list,
			  unit->version >= 4 ? DW_FORM_sec_offset : old_offset_form,
			  unit->offset_size, lines);
	close_entry(editor);
	add_function(editor);
	put(out, 1, 0);
	debug_close_length(out->bytes, out->size, unit->offset_size);
	object_replace(unit->object, place, 0, &editor->entries);
	add_to_address_index(unit, place);
}

bool debug_follow_entries(struct debug_unit *unit, struct place own_table)
{
	struct editor editor = { unit, debug_section(unit->object, ".debug_info") };
	u32 names = debug_section(unit->object, ".debug_names");

	if (unit->type != DW_UT_skeleton)
		empty_scopes(&editor, &unit->die, false, 0);
	if (editor.failed || !measure_unit(&editor))
		return false;
	if (debug_moves_out(unit->change))
		add_unit(&editor, own_table);
	else if (editor.original)
		add_to_old_unit(&editor);
	else
		return true;
	object_replace(unit->object, editor.abbreviations_end, 0, &editor.abbreviations);
	/* This index must list every entry, and debuggers do without it. */
	if (names)
		section_remove(&unit->object->sections.at[names]);
	return true;
}
