// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the data that leads into a function: jump tables, and other tools' records of places. */
#include "base/bitset.h"
#include "target/x86/jumps.h"
#include "target/x86/relocation.h"

#define UNKNOWN_TABLE "a table that no known jump uses leads into it"

/* Where programs keep their own data. Any other section holds records for some tool. */
static bool is_program_data(const struct section *section)
{
	static const char *const names[] = { ".rodata", ".data", ".lrodata", ".ldata", ".tdata" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(section->name, names[i]))
			return true;
	return false;
}

/* Whether each of its records is about one instruction, not about a range of unknown length. */
static bool records_single_places(const struct section *section)
{
	static const char *const names[] = {
		"__patchable_function_entries",
		"__mcount_loc",
		"__return_loc",
		"__jump_table",
		"__bug_table",
		"__sancov_pcs",
		"xray_instr_map",
		".note.stapsdt",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (equals(section->name, names[i]))
			return true;
	return false;
}

static void mark_table_target(struct survey *survey, u64 offset)
{
	survey->marks[offset] |= MARK_LEADER | MARK_TAKEN;
	survey->has_table |= offset > 0;
}

static bool is_inner_insn(const struct survey *survey, s64 offset)
{
	return offset > 0 && (survey->marks[offset] & MARK_INSN);
}

/* Data holds the address of a place after the entry. */
static void mark_pointer(struct survey *survey, const struct section *holder, s64 offset)
{
	const struct insn *insn = survey_insn_at(survey, offset);

	if (is_program_data(holder) && survey->may_jump_inside) {
		mark_table_target(survey, offset);
		return;
	}
	survey->marks[offset] |= MARK_LEADER | MARK_RECORDED;
	if (!records_single_places(holder) && !is_program_data(holder) &&
	    !(insn && insn->is_padding))
		survey_freeze(survey,
			      "another section records a place in it for an unknown purpose");
}

void survey_relatives(struct survey *survey)
{
	const struct function *function = survey->function;
	size_t stem = survey_stem_length(function->name);

	survey->may_jump_inside = survey_has_indirect_jump(survey);
	if (!jumps_establish(survey, &survey->tables) ||
	    (survey->may_jump_inside && survey->takes_own_label))
		survey_freeze(survey, "the targets of an indirect jump are not known");
	survey->own_tables = survey->tables.all.count;
	vec_for_each(symbol, &function->object->symbols) {
		if (!symbol_in_section(symbol) ||
		    strncmp(symbol->name, function->name, stem) != 0 ||
		    survey_stem_length(symbol->name) != stem ||
		    equals(symbol->name, function->name))
			continue;
		survey->may_jump_inside = true;
		if (!jumps_establish_in(survey, symbol, &survey->tables))
			survey_freeze(survey, "the targets of an indirect jump in its hot or cold "
					      "part are not known");
	}
}

static struct place named_by_code(const struct object *object, const struct relocation *relocation)
{
	bool is_relative = x86_relocation_type(relocation->type)->is_relative;

	return object_place(object, relocation->symbol,
			    relocation->addend + (is_relative ? DISTANCE_BYTES : 0));
}

static bool is_distance_to_code(const struct object *object, struct place place)
{
	const struct relocation *entry =
		section_relocation_at(&object->sections.at[place.section], place.offset);

	return entry && x86_relocation_type(entry->type)->is_relative &&
	       section_is_code(
		       &object->sections.at[object_place(object, entry->symbol, 0).section]);
}

/* Finds the distances in a section whose addresses some code takes, and what it uses them for. */
static u64 *find_anchors(struct survey *survey, u32 index)
{
	const struct object *object = survey->function->object;
	u64 size = object->sections.at[index].bytes.size, *anchors = bitset_new(size);
	const struct symbol *last_user = NULL, *user;

	for (u32 i = 0; i < object->sections.count; i++) {
		if (!section_is_code(&object->sections.at[i]))
			continue;
		vec_for_each(relocation, &object->sections.at[i].relocations) {
			struct place place = named_by_code(object, relocation);

			if (place.section != index || (u64)place.offset >= size ||
			    !is_distance_to_code(object, place))
				continue;
			bitset_add(anchors, place.offset);
			if (jumps_table_at(&survey->tables, place))
				continue;
			user = survey_function_at(object,
						  (struct place){ i, (s64)relocation->offset });
			if (user && user != last_user)
				jumps_establish_in(survey, user, &survey->tables);
			last_user = user;
		}
	}
	return anchors;
}

/* Distances that follow each other without a gap. Each start is -1 until there is one. */
struct run {
	u64 end;
	s64 table;  /* the last that a jump is known to use */
	s64 anchor; /* the last address that code takes, for that or any other reason */
};

static s64 offset_led_to(const struct survey *survey, const struct relocation *entry, s64 base)
{
	s64 bias = (s64)entry->offset - base;

	return survey_offset(survey, object_place(survey->function->object, entry->symbol,
						  entry->addend - bias));
}

static void follow_distance(struct survey *survey, struct inbound inbound, const struct run *run)
{
	const struct section *section = &survey->function->object->sections.at[inbound.section];
	const struct relocation *entry = &section->relocations.at[inbound.relocation];
	s64 bases[] = { run->table, run->anchor, (s64)entry->offset }, offset;

	if (run->table >= 0 && run->table == run->anchor) {
		inbound.bias = (s64)entry->offset - run->table;
		offset = survey_add_inbound(survey, inbound);
		if (offset > 0 || (offset == 0 && inbound.bias))
			mark_table_target(survey, offset);
		return;
	}
	if (run->anchor < 0 && !is_program_data(section)) {
		offset = survey_add_inbound(survey, inbound);
		if (offset > 0)
			mark_pointer(survey, section, offset);
		return;
	}
	/* Nothing says what it counts from. */
	for (size_t i = 0; i < ARRAY_SIZE(bases); i++)
		if (bases[i] >= 0 && is_inner_insn(survey, offset_led_to(survey, entry, bases[i])))
			survey_freeze(survey, UNKNOWN_TABLE);
	inbound.bias = run->anchor < 0 ? 0 : (s64)entry->offset - run->anchor;
	if (survey_add_inbound(survey, inbound) > 0)
		survey_freeze(survey, UNKNOWN_TABLE);
}

void survey_data_relocations(struct survey *survey, u32 index)
{
	const struct section *section = &survey->function->object->sections.at[index];
	struct run run = { UINT64_MAX, -1, -1 };
	u64 *anchors = NULL;

	for (u32 i = 0; i < section->relocations.count; i++) {
		const struct relocation_type *type =
			x86_relocation_type(section->relocations.at[i].type);
		struct place place = { index, (s64)section->relocations.at[i].offset };
		struct inbound inbound = { .section = index, .relocation = i };

		if (!type->is_relative) {
			s64 offset = survey_add_inbound(survey, inbound);

			if (offset > 0)
				mark_pointer(survey, section, offset);
			continue;
		}
		anchors = anchors ?: find_anchors(survey, index);
		if ((u64)place.offset != run.end)
			run.table = run.anchor = -1;
		run.end = place.offset + type->size;
		if (bitset_has(anchors, place.offset)) {
			run.anchor = place.offset;
			run.table = jumps_table_at(&survey->tables, place) ? run.anchor : run.table;
		}
		follow_distance(survey, inbound, &run);
	}
	free(anchors);
}

/* The next place that any code names. */
static s64 find_table_end(const struct object *object, struct place start)
{
	s64 end = INT64_MAX;

	vec_for_each(section, &object->sections) {
		for (size_t i = 0; section_is_code(section) && i < section->relocations.count;
		     i++) {
			struct place place = named_by_code(object, &section->relocations.at[i]);

			if (place.section == start.section && place.offset > start.offset)
				end = MIN(end, place.offset);
		}
	}
	return end;
}

static bool leads_in_and_out(const struct survey *survey, struct place start)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[start.section];
	const struct relocation *entry = section_relocation_at(section, start.offset);
	s64 end = entry ? find_table_end(object, start) : 0;
	bool leads_in = false, leads_out = false;

	for (s64 at = start.offset; entry && at < end; entry = section_relocation_at(section, at)) {
		const struct relocation_type *type = x86_relocation_type(entry->type);
		s64 bias = type->is_relative ? at - start.offset : 0;
		struct place target = object_place(object, entry->symbol, entry->addend - bias);

		leads_in |= survey_offset(survey, target) > 0;
		/* Impossible cases lead to the end. */
		leads_out |= survey_is_end(survey, target) ? !!survey_function_at(object, target)
							   : survey_offset(survey, target) < 0;
		at += MAX(type->size, 1);
	}
	return leads_in && leads_out;
}

bool survey_has_outward_table(const struct survey *survey)
{
	vec_for_each(insn, &survey->insns) {
		struct place place = survey_named_place(survey, insn);

		if (survey->has_table && place.section && leads_in_and_out(survey, place))
			return true;
	}
	return false;
}

/*
 * An executable does not say where a table ends, so it is read up to `end` for as long as it leads
 * to code. A false entry only splits a block.
 */
static void read_table(struct survey *survey, struct jump_table table, s64 end, bool is_own)
{
	for (s64 i = 0; table.start.offset + i * table.entry_size < end; i++) {
		struct place target = jumps_read_entry(survey->function->object, table, i);
		s64 offset = survey_offset(survey, target);

		if (!target.section)
			return;
		if (is_own && offset >= 0 && (survey->marks[offset] & MARK_INSN))
			mark_table_target(survey, offset);
		else if (is_inner_insn(survey, offset) && !(survey->marks[offset] & MARK_TAKEN))
			survey_mark_side_entry(survey, offset);
	}
}

/* Nor need it have relocations for its pointers, so every word is taken for one. */
static void scan_words(struct survey *survey, const struct section *section)
{
	u64 entry = survey->section->address + survey->function->start;
	bool has_distances = records_single_places(section) || *section->name != '.';
	u64 stride = survey->function->object->is_fixed && !has_distances ? 1 : DISTANCE_BYTES;

	if (!has_distances && !is_program_data(section))
		return;
	for (u64 at = 0; at + DISTANCE_BYTES <= section->bytes.size; at += stride) {
		const u8 *word = section->bytes.bytes + at;
		u64 readings[] = {
			at + sizeof(u64) <= section->bytes.size ? load_unsigned(word, sizeof(u64))
								: 0,
			has_distances && section->address
				? section->address + at + load_signed(word, DISTANCE_BYTES)
				: 0,
		};

		for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
			if (readings[i] - entry < survey->function->size &&
			    is_inner_insn(survey, (s64)(readings[i] - entry)))
				mark_pointer(survey, section, (s64)(readings[i] - entry));
	}
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

void survey_linked_data(struct survey *survey)
{
	const struct object *object = survey->function->object;

	for (size_t i = 0; i < survey->tables.all.count; i++)
		read_table(survey, survey->tables.all.at[i], INT64_MAX, i < survey->own_tables);
	vec_for_each(insn, &survey->insns) {
		struct place place = survey_named_place(survey, insn);

		if (place.section)
			vec_push(&survey->named_addresses,
				 object->sections.at[place.section].address + place.offset);
	}
	/* Any other code may have a table that leads here, such as a cold part without a name. */
	vec_sort(&survey->named_addresses, compare_addresses);
	vec_for_each(address, &survey->named_addresses) {
		struct place start = object_place_of_address(object, *address);
		s64 end = address == vec_last(&survey->named_addresses)
				  ? INT64_MAX
				  : start.offset + (s64)(address[1] - address[0]);

		if (start.section && !section_is_code(&object->sections.at[start.section]))
			read_table(survey, (struct jump_table){ start, DISTANCE_BYTES }, end,
				   false);
	}
	vec_for_each(section, &object->sections)
		if (!section_is_code(section))
			scan_words(survey, section);
}
