// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding everything that leads into a function: callers, cold parts, handlers and data. */
#include "target/x86/jumps.h"
#include "target/x86/neighbours.h"
#include "target/x86/relocation.h"
#include "target/x86/survey.h"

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
			survey_mark_side_entry(survey, offset);
	}
}

s64 survey_add_inbound(struct survey *survey, struct inbound inbound)
{
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[inbound.section];
	const struct relocation *relocation = &section->relocations.at[inbound.relocation];
	struct place place =
		object_place(object, relocation->symbol, relocation->addend - inbound.bias);
	s64 offset = survey_offset(survey, place);

	survey->function->has_callers |= offset == 0 && section_is_code(section);
	if (offset < 0 ||
	    survey_offset(survey, (struct place){ inbound.section, (s64)relocation->offset }) >= 0)
		return -1;
	inbound.block = offset;
	inbound.is_entry = offset == 0;
	vec_push(&survey->function->inbound, inbound);
	if (offset && section_is_variable(section))
		survey_pin(survey, "a variable holds the address of a place in it");
	return offset;
}

/* Code at `from` names a place for something other than a branch. */
static void check_taker(struct survey *survey, struct place from, struct place named)
{
	const struct symbol *taker;

	survey->is_end_taken |= survey_is_end(survey, named);
	if (survey_offset(survey, from) >= 0 ||
	    !(survey_is_within_reach(survey, named) ||
	      survey_is_within_reach(survey, survey_pointer_at(survey->function->object, named))))
		return;
	taker = survey_function_at(survey->function->object, from);
	if (taker && taker != survey->last_taker && jumps_may_stray_from(survey, taker))
		survey_freeze(survey,
			      "another function does arithmetic on an address in or near it");
	survey->last_taker = taker;
}

static void follow_code_relocations(struct survey *survey, u32 index)
{
	const struct section *section = &survey->function->object->sections.at[index];

	for (u32 i = 0; i < section->relocations.count; i++) {
		const struct relocation *relocation = &section->relocations.at[i];
		struct inbound inbound = { .section = index, .relocation = i };
		s64 offset;

		if (x86_relocation_type(relocation->type)->is_relative) {
			inbound.bias = -DISTANCE_BYTES;
			inbound.is_call = x86_relocation_is_branch(section, relocation);
		}
		if (!inbound.is_call)
			check_taker(survey, (struct place){ index, (s64)relocation->offset },
				    object_place(survey->function->object, relocation->symbol,
						 relocation->addend - inbound.bias));
		offset = survey_add_inbound(survey, inbound);
		if (offset > 0)
			survey_mark_side_entry(survey, offset);
	}
}

static bool is_in_a_function(const struct object *object, u32 section, u64 offset)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FUNC && symbol->section == section &&
		    offset - symbol->value < symbol->size)
			return true;
	return false;
}

static void follow_distance(struct survey *survey, struct place from, struct place to)
{
	s64 offset = survey_offset(survey, to);

	survey->function->has_callers |= offset == 0;
	if (offset <= 0)
		return;
	/* Constants between functions may look like a branch to anywhere. */
	if (!(survey->marks[offset] & MARK_INSN) &&
	    !is_in_a_function(survey->function->object, from.section, from.offset))
		return;
	survey_pin(survey, "other code leads into its middle without a relocation");
	survey_mark_side_entry(survey, offset);
}

static void follow_field(void *context, u32 index, u64 at, const struct shape *shape)
{
	struct survey *survey = context;
	const struct object *object = survey->function->object;
	const struct section *section = &object->sections.at[index];
	struct field field = shape->immediate.is_relative ? shape->immediate : shape->displacement;
	s64 offset = (s64)(section->address - survey->section->address + at + shape->length);
	s64 label = survey_fixed_label(survey, section->bytes.bytes + at, shape);
	struct place from = { index, (s64)at }, to = { survey->function->section };

	if (label > 0) {
		survey_mark_side_entry(survey, label);
		to.offset = (s64)survey->function->start + label;
		check_taker(survey, from, to);
	}
	if (!field.is_relative || section_relocation_at(section, at + field.offset))
		return;
	offset += load_signed(section->bytes.bytes + at + field.offset, field.size);
	to.offset = offset;
	follow_distance(survey, from, to);
	if (shape->immediate.is_relative)
		return;
	if (object->is_linked) {
		vec_push(&survey->named_addresses, survey->section->address + offset);
		to = object_place_of_address(object, survey->section->address + offset);
	}
	check_taker(survey, from, to);
}

void survey_references(struct survey *survey)
{
	const struct function *function = survey->function;
	const struct object *object = function->object;

	mark_labels(survey);
	survey_exceptions(survey);
	for (u32 i = 0; i < object->sections.count; i++) {
		const struct section *section = &object->sections.at[i];

		if (section_is_code(section))
			follow_code_relocations(survey, i);
		else if (!section_is_commentary(section))
			survey_data_relocations(survey, i);
		if (i == function->section || (object->is_linked && section_is_code(section)))
			x86_sweep_neighbours(function, i, follow_field, survey);
	}
	if (object->is_linked)
		survey_linked_data(survey);
}
