// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/lift.h"

#include "target/x86/encode.h"
#include "target/x86/survey.h"

#define WIDEST_ALIGNMENT 64

static void find_frame(struct survey *survey)
{
	struct function *function = survey->function;
	int count = 0;

	vec_for_each(frame, &function->object->frames) {
		if (frame->section != function->section ||
		    frame->start >= function->start + function->size ||
		    frame->start + frame->size <= function->start)
			continue;
		function->frame = frame;
		if (count++)
			survey_freeze(survey, "its unwind information comes in several parts");
		if (frame->start != function->start || frame->size > function->size)
			survey_pin(survey, "it shares its unwind information with other code");
	}
}

/* Traps that control cannot fall into are there to fill room, or to stop speculation. */
static void find_idle_traps(struct survey *survey)
{
	bool is_skipped = false;

	vec_for_each(insn, &survey->insns) {
		is_skipped &= !(survey->marks[insn->origin] & MARK_LEADER);
		insn->is_padding |= is_skipped && insn->bytes[0] == X86_TRAP;
		is_skipped = insn->is_padding ? is_skipped : insn->flow > FLOW_BRANCH;
	}
}

/* Ties each unwind rule to the instruction that makes it true. */
static void attach_rules(struct survey *survey)
{
	const struct frame *frame = survey->function->frame;
	struct insn *insn = survey->insns.at, *cause = NULL;

	for (size_t i = 0; frame && i < frame->rules.count; i++) {
		s64 offset =
			(s64)(frame->start - survey->function->start) + frame->rules.at[i].offset;

		for (; insn <= vec_last(&survey->insns) && insn->origin < offset; insn++)
			if (!insn->is_padding || !cause)
				cause = insn;
		if (!cause)
			continue;
		if (!cause->rule_count++)
			cause->first_rule = i;
		cause->is_padding = false;
		if (!cause->barrier && !insn_ends_block(cause))
			cause->barrier = "the unwind rules change after it";
	}
}

/* The least alignment that would have asked for this padding, or 1. */
static u32 alignment_for(u64 address, u32 padding)
{
	u32 alignment = 1;

	while (alignment <= padding)
		alignment *= 2;
	return alignment <= WIDEST_ALIGNMENT && address % alignment == 0 ? alignment : 1;
}

/* How many instructions from `first` on are only there to align the next block. */
static size_t count_padding(const struct survey *survey, size_t first)
{
	const struct insn *insns = survey->insns.at;
	bool is_skipped = first && insns[first - 1].flow > FLOW_BRANCH;
	size_t end = first;
	u64 address;

	while (end < survey->insns.count && !(survey->marks[insns[end].origin] & MARK_LEADER) &&
	       insns[end].is_padding)
		end++;
	if (is_skipped || end == first)
		return end - first;
	if (end == survey->insns.count)
		return insns[first - 1].flow == FLOW_CALL ? end - first : 0;
	address = survey->section->address + survey->function->start + insns[end].origin;
	if (!(survey->marks[insns[end].origin] & MARK_LEADER) ||
	    alignment_for(address, insns[end].origin - insns[first].origin) == 1)
		return 0;
	return end - first;
}

static void form_blocks(struct survey *survey)
{
	struct function *function = survey->function;
	u32 end = 0;

	for (size_t i = 0; (i += count_padding(survey, i)) < survey->insns.count; i++) {
		const struct insn *insn = &survey->insns.at[i];
		u64 address = survey->section->address + function->start + insn->origin;
		u8 marks = survey->marks[insn->origin];

		if ((marks & MARK_LEADER) ||
		    insn_ends_block(block_last(vec_last(&function->blocks))))
			*vec_add(&function->blocks) =
				(struct block){ .origin = insn->origin,
						.padding = insn->origin - end,
						.alignment =
							alignment_for(address, insn->origin - end),
						.is_entry = marks & MARK_ENTRY,
						.is_taken = marks & MARK_TAKEN };
		vec_push(&vec_last(&function->blocks)->insns, *insn);
		vec_last(&function->blocks)->is_guarded = insn < vec_last(&survey->insns) &&
							  insn[1].is_padding &&
							  insn[1].bytes[0] == X86_TRAP;
		end = insn->origin + insn->length + vec_last(&function->blocks)->is_guarded;
	}
}

/* Code that computes one table's entry may jump through it much later, so all count. */
static void connect_indirect_jump(const struct function *function, struct block *block)
{
	for (u32 i = 0; i < function->blocks.count; i++)
		if (function->blocks.at[i].is_taken)
			vec_push(&block->successors, i);
}

/* In a frozen function, a branch may lead where no block starts. */
static void connect_branch(const struct survey *survey, struct block *block)
{
	struct insn *branch = vec_last(&block->insns);
	struct fixup *fixup = &branch->fixups[0];
	s64 target = function_block_at(survey->function, fixup->target);

	if (target >= 0) {
		fixup->target = target;
		vec_push(&block->successors, fixup->target);
		return;
	}
	fixup->to_block = false;
	fixup->addend =
		(s64)survey->function->start + fixup->target - (branch->length - fixup->offset);
	fixup->target = survey->section->symbol;
}

static void connect_blocks(struct survey *survey)
{
	struct function *function = survey->function;

	for (u32 i = 0; i < function->blocks.count; i++) {
		struct block *block = &function->blocks.at[i];
		struct insn *last = vec_last(&block->insns);

		if (insn_target_block(last) >= 0)
			connect_branch(survey, block);
		if (last->flow == FLOW_INDIRECT)
			connect_indirect_jump(function, block);
		if (last->flow <= FLOW_BRANCH && i + 1 < function->blocks.count)
			vec_push(&block->successors, i + 1);
		else if (last->flow == FLOW_NEXT || last->flow == FLOW_BRANCH)
			survey_pin(survey, "it runs on into the code after it");
	}
	vec_for_each(inbound, &function->inbound)
		inbound->block = MAX(function_block_at(function, inbound->block), 0);
}

/* A block that nothing leads to may be data, or be entered in a way that is not known. */
static void stop_unknown_blocks(struct function *function)
{
	bool *reached = xcalloc(function->blocks.count, sizeof(bool));
	VEC(u32) pending = { 0 };

	for (u32 i = 0; i < function->blocks.count; i++)
		if (function->blocks.at[i].is_entry || function->blocks.at[i].is_taken)
			vec_push(&pending, i);
	while (pending.count) {
		u32 index = pending.at[--pending.count];

		if (!reached[index])
			vec_for_each(successor, &function->blocks.at[index].successors)
				vec_push(&pending, *successor);
		reached[index] = true;
	}
	for (u32 i = 0; i < function->blocks.count; i++) {
		function->has_unknown_entries |= !reached[i];
		if (function->frozen || !reached[i])
			vec_for_each(insn, &function->blocks.at[i].insns)
				insn->barrier = function->frozen ?: "no known path leads here";
	}
	vec_free(&pending);
	free(reached);
}

/* The jump through a table may be in other code, such as the function's cold part. */
static bool is_table_shared(const struct survey *survey)
{
	bool has_jump = false, leaves_for_neighbour = false;

	vec_for_each(insn, &survey->insns) {
		has_jump |= insn->flow == FLOW_INDIRECT;
		if (insn_ends_block(insn) && insn->fixup_count && insn->fixups[0].is_immediate &&
		    insn_target_block(insn) < 0)
			leaves_for_neighbour |=
				survey->function->object->symbols.at[insn->fixups[0].target].type ==
				STT_SECTION;
	}
	return survey->has_table && (!has_jump || leaves_for_neighbour);
}

static void check_limits_of_movement(struct survey *survey)
{
	const struct function *function = survey->function;

	for (u64 offset = 0; offset < function->size; offset++)
		if ((survey->marks[offset] & (MARK_LEADER | MARK_INSN)) == MARK_LEADER)
			survey_freeze(survey, "something leads into the middle of an instruction");
	if (function->size < X86_JUMP_LENGTH && function->size != survey->section->size)
		survey_pin(survey, "it is too short to leave a jump behind");
}

int x86_lift(const struct object *object, u32 symbol, enum value_type returns,
	     struct function **result)
{
	const struct symbol *entry = &object->symbols.at[symbol];
	struct survey survey = { .section = &object->sections.at[entry->section] };
	u64 size = survey_size_of(object, entry);
	struct function *function;

	if (!size)
		return fail(EINVAL,
			    "%s: function '%s' has no instructions; choose another with --function",
			    object->name, entry->name);
	if (size > FUNCTION_MAX_BYTES)
		return fail(EFBIG, "%s: function '%s' is over the limit of %d MiB; split it",
			    object->name, entry->name, (int)(FUNCTION_MAX_BYTES >> 20));
	function = *result = survey.function = xcalloc(1, sizeof(*function));
	*function =
		(struct function){ .object = object,
				   .name = entry->name,
				   .symbol = symbol,
				   .section = entry->section,
				   .start = entry->value,
				   .size = size,
				   .signature = signature_find(object, entry->name),
				   .pinned = object->is_linked ? "it is already linked" : NULL };
	function->signature.returns = function->signature.returns ?: returns;
	/* Compilers sign their work. One that gave signatures gave them for all it compiled. */
	function->is_hand_written =
		!function->signature.known && (!object_find_section(object, ".comment") ||
					       object_find_section(object, SIGNATURE_SECTION));
	survey.marks = xcalloc(size, 1);
	survey.marks[0] = MARK_LEADER | MARK_ENTRY;

	survey_instructions(&survey);
	find_frame(&survey);
	survey_relatives(&survey);
	survey_references(&survey);
	survey_hooks(&survey);
	find_idle_traps(&survey);
	attach_rules(&survey);
	survey_surroundings(&survey);
	check_limits_of_movement(&survey);
	form_blocks(&survey);
	connect_blocks(&survey);
	function->has_unknown_entries = survey.takes_own_label || is_table_shared(&survey);
	function->has_outward_table = survey_has_outward_table(&survey);
	stop_unknown_blocks(function);
	survey_conventions(&survey);

	vec_free(&survey.insns);
	vec_free(&survey.tables.all);
	vec_free(&survey.named_addresses);
	free(survey.marks);
	return 0;
}
