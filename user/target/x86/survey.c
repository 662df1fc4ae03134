// SPDX-License-Identifier: GPL-2.0-or-later
/* Questions that several stages of lifting ask. */
#include "target/x86/survey.h"

#include "target/x86/registers.h"

u64 survey_size_of(const struct object *object, const struct symbol *symbol)
{
	u64 end = object->sections.at[symbol->section].bytes.size;

	if (symbol->value >= end)
		return 0;
	if (symbol->size)
		return MIN(symbol->size, end - symbol->value);
	vec_for_each(other, &object->symbols)
		if (other->section == symbol->section && other->value > symbol->value &&
		    (other->binding != STB_LOCAL || other->type != STT_NOTYPE))
			end = MIN(end, other->value);
	return end - symbol->value;
}

const struct symbol *survey_function_at(const struct object *object, struct place place)
{
	const struct symbol *last = NULL;

	vec_for_each(symbol, &object->symbols)
		if (place.section && symbol->section == place.section &&
		    (s64)symbol->value <= place.offset &&
		    (symbol->type == STT_FUNC || symbol->binding != STB_LOCAL) &&
		    (!symbol->size || place.offset - symbol->value < symbol->size) &&
		    (!last || symbol->value > last->value))
			last = symbol;
	return last;
}

size_t survey_stem_length(const char *name)
{
	const char *suffix = strstr(name, ".cold") ?: strstr(name, ".__part.");

	return suffix ? (size_t)(suffix - name) : strlen(name);
}

static int compare_origin(const void *offset, const void *insn)
{
	return COMPARE(*(const s64 *)offset, ((const struct insn *)insn)->origin);
}

struct insn *survey_insn_at(const struct survey *survey, s64 offset)
{
	return bsearch(&offset, survey->insns.at, survey->insns.count, sizeof(struct insn),
		       compare_origin);
}

struct place survey_named_place(const struct survey *survey, const struct insn *insn)
{
	const struct object *object = survey->function->object;

	if (insn->address.is_in_got)
		return (struct place){ 0 };
	if (!insn->address.symbol && object->is_fixed)
		return object_place_of_address(object, insn->address.offset);
	return object_place(object, insn->address.symbol, insn->address.offset);
}

struct place survey_pointer_at(const struct object *object, struct place place)
{
	const struct section *section = &object->sections.at[place.section];
	const struct relocation *relocation = section_relocation_at(section, place.offset);

	if (relocation && relocation->type == R_X86_64_64)
		return object_place(object, relocation->symbol, relocation->addend);
	if (!object->is_fixed || (u64)place.offset >= section->bytes.size ||
	    section->bytes.size - place.offset < sizeof(u64))
		return (struct place){ 0 };
	return object_place_of_address(
		object, load_unsigned(section->bytes.bytes + place.offset, sizeof(u64)));
}

static bool is_code_at(const struct object *object, struct place place)
{
	const struct symbol *symbol = survey_function_at(object, place);

	return symbol && symbol->type != STT_OBJECT;
}

bool survey_is_within_reach(const struct survey *survey, struct place place)
{
	const struct function *function = survey->function;

	return survey_offset(survey, place) >= 0 ||
	       (function->is_hand_written && !function->object->is_linked &&
		place.section == function->section && is_code_at(function->object, place));
}

bool survey_is_or_points_inside(const struct survey *survey, struct place place)
{
	return survey_offset(survey, place) >= 0 ||
	       survey_offset(survey, survey_pointer_at(survey->function->object, place)) >= 0;
}

s64 survey_fixed_label(const struct survey *survey, const u8 *bytes, const struct shape *shape)
{
	const struct function *function = survey->function;
	const struct field fields[] = { shape->immediate, shape->displacement };

	for (size_t i = 0; i < ARRAY_SIZE(fields) && function->object->is_fixed; i++) {
		u64 offset;

		if (fields[i].size < DISTANCE_BYTES || fields[i].is_relative)
			continue;
		offset = load_unsigned(bytes + fields[i].offset, fields[i].size) -
			 survey->section->address - function->start;
		if (offset && offset < function->size && (survey->marks[offset] & MARK_INSN))
			return (s64)offset;
	}
	return -1;
}

const char *survey_destination_name(const struct survey *survey, const struct insn *insn)
{
	const struct object *object = survey->function->object;
	const struct fixup *fixup = &insn->fixups[0];
	const struct symbol *symbol;
	struct place place;

	if (!insn->fixup_count || fixup->to_block)
		return "";
	if (object->symbols.at[fixup->target].type != STT_SECTION)
		return object->symbols.at[fixup->target].name;
	place = object_place(object, fixup->target, fixup->addend + insn->length - fixup->offset);
	symbol = survey_function_at(object, place);
	return symbol && (s64)symbol->value == place.offset ? symbol->name : "";
}

u8 survey_thunk_register(const struct survey *survey, const struct insn *insn)
{
	static const char *const thunks[] = { "__x86_indirect_thunk_", "__llvm_retpoline_",
					      "__llvm_lvi_thunk_" };
	bool is_jump = insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH;
	const char *name = is_jump ? survey_destination_name(survey, insn) : "";

	for (size_t i = 0; i < ARRAY_SIZE(thunks); i++)
		if (starts_with(name, thunks[i]))
			return x86_register_parse(name + strlen(thunks[i]));
	return REG_NONE;
}

bool survey_jumps_indirectly(const struct survey *survey, const struct insn *insn)
{
	return insn->flow == FLOW_INDIRECT || survey_thunk_register(survey, insn) != REG_NONE;
}

bool survey_has_indirect_jump(const struct survey *survey)
{
	vec_for_each(insn, &survey->insns)
		if (survey_jumps_indirectly(survey, insn))
			return true;
	return false;
}
