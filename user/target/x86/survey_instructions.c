// SPDX-License-Identifier: GPL-2.0-or-later
/* Decoding a function from start to end, and making every address in it symbolic. */
#include <stdio.h>

#include "target/x86/decode.h"
#include "target/x86/relocation.h"
#include "target/x86/survey.h"

#define CANARY_OFFSET 0x28 /* from the thread pointer */

static void add_relocated_fixup(struct survey *survey, struct insn *insn, const struct shape *shape,
				const struct relocation *relocation)
{
	const struct relocation_type *type = x86_relocation_type(relocation->type);
	u8 offset = relocation->offset - survey->function->start - insn->origin;
	bool is_immediate = offset == shape->immediate.offset;
	struct field field = is_immediate ? shape->immediate : shape->displacement;

	if (insn->fixup_count == INSN_MAX_FIXUPS || !type->name ||
	    (type->size && (field.offset != offset || field.size != type->size))) {
		survey_freeze(survey, "a relocation fits no instruction, so it may hold data");
		return;
	}
	insn->fixups[insn->fixup_count++] = (struct fixup){ .offset = offset,
							    .size = type->size,
							    .is_immediate = is_immediate,
							    .type = relocation->type,
							    .target = relocation->symbol,
							    .addend = relocation->addend };
}

/* A distance that the assembler or the linker has already worked out. */
static void add_resolved_fixup(struct survey *survey, struct insn *insn, struct field field,
			       bool is_immediate)
{
	const struct function *function = survey->function;
	s64 offset =
		insn->origin + insn->length + load_signed(insn->bytes + field.offset, field.size);
	struct place place = { function->section, (s64)function->start + offset };
	bool is_inside = survey_offset(survey, place) >= 0;
	struct fixup *fixup;

	if (insn->fixup_count == INSN_MAX_FIXUPS || field.size == 2) {
		survey_freeze(survey, "an instruction makes no sense, so it may hold data");
		return;
	}
	fixup = &insn->fixups[insn->fixup_count++];
	*fixup = (struct fixup){ field.offset, field.size, is_immediate,
				 .type = field.size == 1 ? R_X86_64_PC8 : R_X86_64_PC32 };
	if (is_inside && is_immediate && insn->flow != FLOW_CALL) {
		fixup->to_block = true;
		fixup->target = offset;
		survey->marks[offset] |= MARK_LEADER;
		return;
	}
	if (function->object->is_linked) {
		struct place found = object_place_of_address(
			function->object, survey->section->address + place.offset);

		place = found.section ? found : place;
	}
	fixup->target = function->object->sections.at[place.section].symbol;
	fixup->addend = place.offset - (insn->length - field.offset);
}

static bool is_filled(const struct insn *insn, struct field field)
{
	for (int i = 0; i < insn->fixup_count; i++)
		if (insn->fixups[i].offset == field.offset)
			return true;
	return false;
}

/* Decodes again with the fields cleared, so that the effects do not depend on the layout. */
static void clear_fields(struct insn *insn)
{
	struct insn before = *insn;

	for (int i = 0; i < before.fixup_count; i++)
		memset(before.bytes + before.fixups[i].offset, 0, before.fixups[i].size);
	x86_decode(before.bytes, before.length, insn);
	insn->origin = before.origin;
	insn->fixup_count = before.fixup_count;
	memcpy(insn->fixups, before.fixups, sizeof(insn->fixups));
}

static void note_own_label(struct survey *survey, const struct insn *insn, struct place place)
{
	s64 offset = survey_offset(survey, place);

	if (offset <= 0)
		return;
	survey->marks[offset] |= MARK_LEADER;
	survey->takes_own_label = true;
	if (insn->flow == FLOW_CALL)
		survey_freeze(survey, "it calls into its own middle");
	survey_pin(survey, "it takes the address of a place in itself");
}

static void apply_fixup(struct survey *survey, struct insn *insn, const struct fixup *fixup)
{
	const struct relocation_type *type = x86_relocation_type(fixup->type);
	const struct object *object = survey->function->object;
	s64 addend = fixup->addend + (type->is_relative ? insn->length - fixup->offset : 0);
	struct place place = object_place(object, fixup->target, addend);
	bool is_direct = type->base == BASE_SYMBOL;

	if (type->is_sequence)
		insn->barrier = "the linker rewrites this thread-local access";
	else if (type->base == BASE_UNSUPPORTED && !insn->barrier)
		insn->barrier = "unusual relocation";
	for (int i = 0; type->is_rewritten && i < insn->use_count; i++)
		insn->uses[i].role |= USE_FIXED;
	if (is_direct || fixup->type == R_X86_64_GOTOFF64)
		note_own_label(survey, insn, place);
	if (fixup->is_immediate && !insn->is_sum)
		return;
	insn->address.is_in_got = type->is_relative && !is_direct;
	/* By section, so that two names for one place come out the same. */
	insn->address.symbol = is_direct && place.section
				       ? object->sections.at[place.section].symbol
				       : fixup->target;
	insn->address.offset = is_direct && place.section ? place.offset : addend;
	/* Only mov and lea take a symbol's address as it is. */
	if (fixup->is_immediate && (insn->writes & ALL_FLAGS))
		insn->is_sum = false;
}

static void add_fixups(struct survey *survey, struct insn *insn, const struct shape *shape)
{
	const struct section *section = survey->section;
	u64 start = survey->function->start + insn->origin;
	bool is_relocated;

	for (size_t i = section_first_relocation(section, start);
	     i < section->relocations.count &&
	     section->relocations.at[i].offset < start + insn->length;
	     i++)
		add_relocated_fixup(survey, insn, shape, &section->relocations.at[i]);
	is_relocated = insn->fixup_count;
	if (shape->immediate.is_relative && !is_filled(insn, shape->immediate))
		add_resolved_fixup(survey, insn, shape->immediate, true);
	if (shape->displacement.is_relative && !is_filled(insn, shape->displacement))
		add_resolved_fixup(survey, insn, shape->displacement, false);
	if (!insn->fixup_count)
		return;
	clear_fields(insn);
	insn->is_padding = false;
	if (is_relocated && survey->function->object->is_linked)
		insn->barrier = "the loader patches it";
	for (int i = 0; i < insn->fixup_count; i++)
		if (!insn->fixups[i].to_block)
			apply_fixup(survey, insn, &insn->fixups[i]);
}

/* An SSE instruction leaves the upper part of its register, which only AVX code can see. */
static void keep_upper_parts(struct insn *insn)
{
	struct shape shape;

	if (!(insn->writes & LOW_VECTORS) || !x86_measure(insn->bytes, insn->length, &shape) ||
	    shape.is_avx)
		return;
	for (int i = 0; i < insn->use_count; i++)
		if (insn->uses[i].reg >= XMM0 && (insn->uses[i].role & USE_WRITE))
			insn->uses[i].role |= USE_MERGE;
	insn->is_commutative = false;
	x86_sum_up_uses(insn);
}

/* Compilers overwrite the stack protector's secret once it is stored. No copy may outlive that. */
static void keep_canary_in_place(struct survey *survey)
{
	regset holders = 0;

	vec_for_each(insn, &survey->insns) {
		const struct address *address = &insn->address;
		bool loads_canary = insn->loads && address->segment && address->base == REG_NONE &&
				    !address->symbol && address->offset == CANARY_OFFSET;

		for (int i = 0; i < insn->use_count; i++)
			if ((insn->uses[i].role & USE_WRITE) &&
			    (loads_canary || (holders & REG(insn->uses[i].reg))))
				insn->uses[i].role |= USE_FIXED;
		holders = loads_canary ? insn->writes : holders & ~insn->writes;
	}
}

/* Code for a fixed address has no relocations to show which of its numbers are labels. */
static void note_fixed_labels(struct survey *survey)
{
	const struct function *function = survey->function;

	vec_for_each(insn, &survey->insns) {
		struct shape shape;
		s64 label = x86_measure(insn->bytes, insn->length, &shape)
				    ? survey_fixed_label(survey, insn->bytes, &shape)
				    : -1;

		if (label > 0)
			note_own_label(
				survey, insn,
				(struct place){ function->section, (s64)function->start + label });
	}
}

/*
 * Nothing says how long an unknown instruction is, so decoding goes on only where a branch leads.
 * The first bytes stand for all that is skipped. Returns the offset to go on from.
 */
static u64 skip_undecoded(struct survey *survey, struct insn *insn, u64 offset)
{
	struct function *function = survey->function;
	u64 end = offset + 1;

	while (end < function->size && !(survey->marks[end] & MARK_LEADER))
		end++;
	*insn = (struct insn){ .length = MIN(end - offset, INSN_MAX_LENGTH),
			       .flow = FLOW_TRAP,
			       .is_opaque = true,
			       .is_undecoded = true,
			       .address = { REG_NONE, REG_NONE },
			       .origin = offset };
	memcpy(insn->bytes, survey->section->bytes.bytes + function->start + offset, insn->length);
	survey_freeze(survey, "it holds data, or an instruction that is not known");
	if (!survey->has_undecoded) {
		snprintf(function->detail, sizeof(function->detail),
			 "the bytes at offset %#" PRIx64 " (%" PRIu64
			 ") are data or an instruction "
			 "that Zydis cannot decode; move the data out, or compile without that "
			 "extension, as with --march x86-64-v3",
			 offset, offset);
		function->pinned = function->detail;
	}
	survey->has_undecoded = true;
	return end;
}

void survey_instructions(struct survey *survey)
{
	const struct function *function = survey->function;
	bool has_avx = false;

	for (u64 offset = 0; offset < function->size;) {
		const u8 *bytes = survey->section->bytes.bytes + function->start + offset;
		struct insn *insn = vec_add(&survey->insns);
		struct shape shape;

		survey->marks[offset] |= MARK_INSN;
		if (!x86_measure(bytes, function->size - offset, &shape) ||
		    !x86_decode(bytes, shape.length, insn)) {
			offset = skip_undecoded(survey, insn, offset);
			continue;
		}
		insn->origin = offset;
		offset += insn->length;
		add_fixups(survey, insn, &shape);
		has_avx |= shape.is_avx &&
			   ((insn->reads | insn->writes) & (LOW_VECTORS | HIGH_VECTORS));
	}
	if (has_avx)
		vec_for_each(insn, &survey->insns)
			keep_upper_parts(insn);
	if (function->object->is_fixed)
		note_fixed_labels(survey);
	keep_canary_in_place(survey);
}
