// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding everything that leads into a function: callers, jump tables, cold parts, handlers. */
#include "base/bitset.h"
#include "object/eh_frame.h"
#include "target/x86/decode.h"
#include "target/x86/relocation.h"
#include "target/x86/survey.h"

#define FIELD 4 /* bytes in a relative address */

static void mark_side_entry(struct survey *survey, u64 offset)
{
	survey->marks[offset] |= MARK_LEADER | MARK_ENTRY;
	survey->function->has_side_entries = true;
}

static void mark_table_target(struct survey *survey, u64 offset)
{
	survey->marks[offset] |= MARK_LEADER | MARK_TAKEN;
	survey->has_table |= offset > 0;
}

static void mark_labels(struct survey *survey)
{
	vec_for_each(symbol, &survey->function->object->symbols) {
		s64 offset = survey_offset(survey,
					   (struct place){ symbol->section, (s64)symbol->value });

		if (offset <= 0)
			continue;
		survey->marks[offset] |= MARK_LEADER;
		if (symbol->binding != STB_LOCAL || symbol->type != STT_NOTYPE)
			survey_pin(survey, "another symbol lies inside it");
		if (symbol->binding != STB_LOCAL && symbol->type != STT_OBJECT)
			mark_side_entry(survey, offset);
	}
}

static void mark_handler(void *context, u64 offset, bool is_landing_pad)
{
	struct survey *survey = context;

	offset += survey->function->frame->start - survey->function->start;
	if (offset >= survey->function->size)
		return;
	survey->marks[offset] |= MARK_LEADER;
	if (is_landing_pad)
		mark_side_entry(survey, offset);
}

static void mark_handlers(struct survey *survey)
{
	const struct function *function = survey->function;

	if (!function->frame || !function->frame->exception_table.symbol)
		return;
	survey_pin(survey, "it has an exception table");
	if (!eh_frame_visit_handlers(function->object, function->frame, mark_handler, survey))
		survey_freeze(survey, "its exception table cannot be read");
}

/* The places in a section whose addresses some code takes. Relative tables count from those. */
static u64 *find_anchors(const struct object *object, u32 index)
{
	u64 size = object->sections.at[index].bytes.size, *anchors = bitset_new(size);

	vec_for_each(section, &object->sections) {
		if (!section_is_code(section))
			continue;
		vec_for_each(relocation, &section->relocations) {
			bool is_relative = x86_relocation_type(relocation->type)->is_relative;
			struct place place =
				object_place(object, relocation->symbol,
					     relocation->addend + (is_relative ? FIELD : 0));

			if (place.section == index && (u64)place.offset < size)
				bitset_add(anchors, place.offset);
		}
	}
	return anchors;
}

static void add_inbound(struct survey *survey, struct inbound inbound)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[inbound.section];
	const struct relocation *relocation = &section->relocations.at[inbound.relocation];
	struct place place =
		object_place(object, relocation->symbol, relocation->addend - inbound.bias);
	s64 offset = survey_offset(survey, place);

	if (offset < 0 || survey_offset(survey, (struct place){ inbound.section,
								(s64)relocation->offset }) >= 0) {
		survey->function->has_callers |= offset == 0;
		return;
	}
	inbound.block = offset;
	inbound.is_entry = offset == 0;
	vec_push(&survey->function->inbound, inbound);
	if (offset && section_is_variable(section))
		survey_pin(survey, "a variable holds the address of a place in it");
	if (!section_is_code(section) && (offset || inbound.bias))
		mark_table_target(survey, offset);
	else if (offset)
		mark_side_entry(survey, offset);
	survey->function->has_callers |= offset == 0 && section_is_code(section);
}

static void follow_relocations(struct survey *survey, u32 index)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[index];
	u64 *anchors = NULL, table_start = 0, table_end = UINT64_MAX;

	for (size_t i = 0; i < section->relocations.count; i++) {
		const struct relocation *relocation = &section->relocations.at[i];
		const struct relocation_type *type = x86_relocation_type(relocation->type);
		struct inbound inbound = { .section = index, .relocation = i };

		if (type->is_relative && section_is_code(section)) {
			inbound.bias = -FIELD;
			inbound.is_call = x86_relocation_is_branch(section, relocation);
		} else if (type->is_relative) {
			anchors = anchors ?: find_anchors(object, index);
			if (bitset_has(anchors, relocation->offset))
				table_start = table_end = relocation->offset;
			if (relocation->offset == table_end) {
				inbound.bias = (s64)(table_end - table_start);
				table_end += type->size;
			}
		}
		add_inbound(survey, inbound);
	}
	free(anchors);
}

static bool is_in_a_function(const struct object *object, u32 section, u64 offset)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FUNC && symbol->section == section &&
		    offset - symbol->value < symbol->size)
			return true;
	return false;
}

static void follow_distance(struct survey *survey, struct place from, struct place to,
			    bool is_branch)
{
	s64 offset = survey_offset(survey, to);

	survey->function->has_callers |= offset == 0;
	if (offset <= 0)
		return;
	/* Constants between functions may look like a branch to anywhere. */
	if (!(survey->marks[offset] & MARK_INSN) &&
	    !is_in_a_function(survey->function->object, from.section, from.offset))
		return;
	survey->marks[offset] |= MARK_LEADER;
	survey_pin(survey, "other code leads into its middle without a relocation");
	if (is_branch)
		mark_side_entry(survey, offset);
}

static void follow_field(struct survey *survey, u32 index, u64 at, const struct shape *shape)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[index];
	struct field field = shape->immediate.is_relative ? shape->immediate : shape->displacement;
	s64 offset = (s64)(section->address - survey->section->address + at + shape->length);

	if (!field.is_relative || section_relocation_at(section, at + field.offset))
		return;
	offset += load_signed(section->bytes.bytes + at + field.offset, field.size);
	follow_distance(survey, (struct place){ index, (s64)at },
			(struct place){ survey->function->section, offset },
			shape->immediate.is_relative);
}

/* Decodes the other code of a section, afresh at each symbol in case data came before. */
static void sweep_neighbours(struct survey *survey, u32 index)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[index];
	size_t words = bitset_words(section->size);
	u64 *starts = bitset_new(section->size), next = 0;

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == index && symbol->value < section->size)
			bitset_add(starts, symbol->value);
	for (u64 at = 0; at < section->size;) {
		struct shape shape = { .length = 1 };

		if (at >= next)
			next = MIN(bitset_next(starts, words, at + 1), section->size);
		if (survey_offset(survey, (struct place){ index, (s64)at }) >= 0) {
			at = survey->function->start + survey->function->size;
			continue;
		}
		if (x86_measure(section->bytes.bytes + at, next - at, &shape))
			follow_field(survey, index, at, &shape);
		at += shape.length;
	}
	free(starts);
}

/*
 * An executable has no relocations for its jump tables, so any data that the function names is
 * read as one for as long as it leads to code. A false entry only splits a block.
 */
static void guess_table(struct survey *survey, struct place table, bool is_relative)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[table.section];
	u64 base = is_relative ? section->address + table.offset : 0,
	    size = is_relative ? FIELD : 8;

	for (u64 at = table.offset; at < section->bytes.size && at + size <= section->bytes.size;
	     at += size) {
		u64 address = base + load_signed(section->bytes.bytes + at, size);
		struct place place = object_place_of_address(object, address);
		s64 offset = survey_offset(survey, place);

		if (!section_is_code(&object->sections.at[place.section]))
			return;
		if (offset >= 0 && (survey->marks[offset] & MARK_INSN))
			mark_table_target(survey, offset);
	}
}

static void guess_tables(struct survey *survey)
{
	const struct object *object = survey->function->object;
	bool jumps_indirectly = false;

	vec_for_each(insn, &survey->insns)
		jumps_indirectly |= insn->flow == FLOW_INDIRECT;
	vec_for_each(insn, &survey->insns) {
		struct place place =
			object_place(object, insn->address.symbol, insn->address.offset);

		if (!insn->address.symbol && object->is_fixed)
			place = object_place_of_address(object, insn->address.offset);
		if (!jumps_indirectly || !place.section)
			continue;
		if (survey_offset(survey, place) > 0)
			survey->takes_own_label = true;
		guess_table(survey, place, true);
		guess_table(survey, place, false);
	}
}

void survey_references(struct survey *survey)
{
	const struct function *function = survey->function;
	const struct object *object = function->object;

	mark_labels(survey);
	mark_handlers(survey);
	for (u32 i = 0; i < object->sections.count; i++) {
		const struct section *section = &object->sections.at[i];

		if (!section_is_commentary(section))
			follow_relocations(survey, i);
		if (i == function->section || (object->is_linked && section_is_code(section)))
			sweep_neighbours(survey, i);
	}
	if (object->is_linked)
		guess_tables(survey);
}
