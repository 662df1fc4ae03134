// SPDX-License-Identifier: GPL-2.0-or-later
/* From a function's instructions to regions of operations. */
#include "object/exceptions.h"
#include "opt/graph_builder.h"
#include "opt/graph_slots.h"
#include "target/semantics.h"
#include "target/target.h"
#include "target/writer.h"

#define MOST_REGIONS 5000

struct lifter {
	struct graph *graph;
	struct stack_use stack;
	struct frame_slots slots;
	struct builder builder;
	u32 *first_regions; /* by block */
	const char *refusal;
};

static const char *check_insn(const struct function *function, const struct block *block,
			      const struct insn *insn)
{
	bool jumps = insn->flow == FLOW_BRANCH || insn->flow == FLOW_JUMP;

	if (insn->is_hook)
		return "it has a hook for a tracer or a patcher";
	if (jumps &&
	    (!branch_is_plain(insn) || (insn->flow == FLOW_BRANCH && insn_target_block(insn) < 0)))
		return "it has an unusual branch";
	if (insn->flow == FLOW_CALL && insn->fixup_count &&
	    symbol_returns_twice(&function->object->symbols.at[insn->fixups[0].target]))
		return "it calls a function that returns twice";
	for (int i = 0; i < insn->fixup_count; i++)
		if (isa.relocation_type(insn->fixups[i].type)->is_sequence ||
		    isa.relocation_type(insn->fixups[i].type)->base == BASE_UNSUPPORTED)
			return "it has code that the linker rewrites";
	if ((block_exits(block) && (block->leaves & ANY_FLAG)) ||
	    (insn->flow == FLOW_CALL && (insn->reads & ANY_FLAG)))
		return "it passes control to code whose convention is not known";
	return NULL;
}

static const char *check_function(const struct function *function)
{
	const char *refusal = function->pinned;

	if (frame_has_exception_table(function->frame) && function->has_side_entries)
		return "exceptions land in it";
	if (function->has_side_entries || function->has_unknown_entries ||
	    function->has_own_convention)
		refusal = refusal ?: "it is not entered by an ordinary call alone";
	if (function->has_outward_table)
		refusal = refusal ?: "some cases of its switch lie in other code";
	if (function->blocks.at->live_in & ANY_FLAG)
		refusal = refusal ?: "it reads its caller's flags";
	if (function->frame) {
		vec_for_each(rule, &function->frame->rules)
			if (rule->kind == CFI_RAW || !rule->offset || function->frame->from_scratch)
				refusal = refusal ?: "it has unusual unwind rules";
	}
	vec_for_each(block, &function->blocks) {
		if (block->insns.count > GRAPH_MAX_REGION)
			refusal = refusal ?: "it has a block of over 4,000 instructions";
		vec_for_each(insn, &block->insns)
			refusal = refusal ?: check_insn(function, block, insn);
	}
	return refusal;
}

/* Leaves alone what others count on and the function never touches. */
static void choose_registers(struct lifter *lifter)
{
	const struct function *function = lifter->graph->function;
	regset named = 0, preserved = isa.callee_saved, passed = 0, off_limits = function->reserved;
	regset written = 0;

	vec_for_each(block, &function->blocks) {
		passed |= block->leaves;
		vec_for_each(insn, &block->insns) {
			passed |= insn->is_opaque ? insn->reads : 0;
			written |= insn->is_opaque ? 0 : insn->writes;
			if (insn->flow == FLOW_CALL)
				preserved &= insn->preserves;
			else if (insn->is_opaque && !insn_ends_block(insn))
				preserved = 0;
			for (int i = 0; i < insn->use_count && insn->operand_count; i++)
				named |= REG(insn->uses[i].reg);
		}
	}
	if (lifter->stack.frame_pointer != REG_NONE)
		off_limits |= REG(lifter->stack.frame_pointer);
	off_limits |= ~named & ((isa.callee_saved & ~preserved) | (passed & ~isa.classes[0]));
	lifter->graph->dialect.registers &= ~off_limits;
	lifter->graph->callee_saved = isa.callee_saved & lifter->graph->dialect.registers;
	lifter->graph->always_saved = lifter->graph->callee_saved & written & ~preserved;
}

static location locate(struct lifter *lifter, u8 reg, location in_memory)
{
	if (reg == IN_MEMORY)
		return in_memory;
	if (!(lifter->graph->dialect.registers & REG(reg)))
		lifter->refusal = "it uses a register that is reserved";
	return reg;
}

/* `loaded` stands for the memory operand, unless that is a slot. */
static u16 add_operation(struct lifter *lifter, const struct operation *operation, location slot,
			 u16 loaded)
{
	u16 inputs[MOST_INPUTS];
	const struct node *node;

	for (size_t i = 0; i < operation->input_count; i++) {
		location place = locate(lifter, operation->inputs[i].reg, slot);

		inputs[i] = place == NOWHERE ? loaded : builder_read(&lifter->builder, place);
	}
	node = builder_add(&lifter->builder, operation, inputs);
	vec_push(&lifter->graph->own_forms, operation->own);
	/* Where one register is named for both, the first output stays. */
	for (size_t i = operation->output_count; i--;) {
		location place = locate(lifter, operation->outputs[i].reg, slot);

		if (place != NOWHERE)
			lifter->builder.held[place] = node->outputs[i];
	}
	return node->outputs[0];
}

static bool add_apart(struct lifter *lifter, const struct insn *insn, const struct stack_note *note)
{
	const struct graph *graph = lifter->graph;
	location slot = frame_slots_locate(&lifter->slots, note);
	struct operation operation, load;

	if (!insn_accesses_memory(insn) || (slot == NOWHERE && graph->options.ordered_memory) ||
	    !operation_describe_apart(insn, note, &graph->dialect, &operation))
		return false;
	if (slot != NOWHERE) {
		add_operation(lifter, &operation, slot, NO_INDEX);
	} else if (operation_describe_load(&operation, note, &graph->dialect, &load)) {
		add_operation(lifter, &operation, NOWHERE,
			      add_operation(lifter, &load, NOWHERE, NO_INDEX));
	} else {
		free(operation.own);
		return false;
	}
	return true;
}

static bool add_insn(struct lifter *lifter, const struct insn *insn, const struct stack_note *note)
{
	struct operation operation;

	if (insn->is_padding || note->only_adjusts || insn == lifter->graph->marker ||
	    add_apart(lifter, insn, note))
		return true;
	if (!operation_describe(insn, note, &lifter->graph->dialect, &operation))
		return false;
	add_operation(lifter, &operation, NOWHERE, NO_INDEX);
	return true;
}

static void begin_region(struct lifter *lifter, u32 block, u32 origin, bool places_block)
{
	struct graph *graph = lifter->graph;

	builder_begin(&lifter->builder, graph,
		      (struct region){
			      .block = block,
			      .origin = origin,
			      .places_block = places_block,
			      .course = { places_block ? block : NO_BLOCK,
					  places_block,
					  { { block, 1 } } },
			      .features = graph->dialect.features |
					  features_of_block(&graph->function->blocks.at[block]) });
}

static void end_region(struct lifter *lifter, bool runs_on)
{
	if (runs_on)
		vec_push(&lifter->builder.region->successors, lifter->graph->regions.count);
	builder_end(&lifter->builder);
}

static bool can_follow_frame(const struct lifter *lifter, const struct insn *insn,
			     const struct stack_note *note)
{
	struct code trial = { 0 };
	bool can = semantics_can_execute(insn) && !(insn->writes & REG(isa.stack_pointer)) &&
		   !insn_ends_block(insn) && frame_slots_locate(&lifter->slots, note) == NOWHERE &&
		   write_verbatim_at(&trial, insn, &(struct memory_operand){ isa.stack_pointer });

	code_free(&trial);
	return can;
}

static void check_verbatim(struct lifter *lifter, const struct insn *insn,
			   const struct stack_note *note)
{
	if (note->only_adjusts || (note->names_stack && !can_follow_frame(lifter, insn, note)))
		lifter->refusal = "an instruction that must stay as it is reaches into the stack";
	else if (insn->flow == FLOW_INDIRECT && !note->top &&
		 !block_exits(&lifter->graph->function->blocks.at[lifter->builder.region->block]))
		lifter->refusal = "its indirect jump may be a tail call";
}

/*
 * The stack protector's secret must be neither copied nor spilled. So all stays as it is from the
 * instruction that loads it, from either place, to the one that stores or compares it.
 */
static bool *find_secret_stretches(struct lifter *lifter, const struct block *block)
{
	const struct insn *insns = block->insns.at;
	s64 count = (s64)block->insns.count;
	bool *is_secret = xcalloc(count, sizeof(bool));

	for (s64 i = 0; i < count; i++) {
		regset compared = insns[i].reads & isa.classes[0];
		regset loaded = compared ? 0 : insns[i].writes & isa.classes[0];
		s64 at = i;

		if (!insn_reads_canary(&insns[i]))
			continue;
		for (; at >= 0 && at < count; at += compared ? -1 : 1) {
			is_secret[at] = true;
			if (at != i &&
			    ((insns[at].writes & compared) || (insns[at].reads & loaded)))
				break;
		}
		if (at < 0 || at == count)
			lifter->refusal = "its stack protector's secret passes between blocks";
	}
	return is_secret;
}

static void add_block(struct lifter *lifter, u32 index)
{
	const struct block *block = &lifter->graph->function->blocks.at[index];
	const struct stack_note *note = lifter->stack.notes[index];
	bool *is_secret = find_secret_stretches(lifter, block);

	lifter->first_regions[index] = lifter->graph->regions.count;
	begin_region(lifter, index, block->origin, true);
	for (const struct insn *insn = block->insns.at; insn <= block_last(block); insn++, note++) {
		if (!is_secret[insn - block->insns.at] && add_insn(lifter, insn, note))
			continue;
		check_verbatim(lifter, insn, note);
		lifter->builder.region->last = insn;
		lifter->builder.region->stack = *note;
		if (insn_ends_block(insn))
			break;
		end_region(lifter, true);
		begin_region(lifter, index, insn->origin, false);
	}
	lifter->builder.region->exits_function = block_exits(block);
	end_region(lifter, false);
	free(is_secret);
}

static void connect_blocks(const struct lifter *lifter)
{
	const struct graph *graph = lifter->graph;

	for (u32 i = 0; i < graph->function->blocks.count; i++) {
		const struct block *block = &graph->function->blocks.at[i];
		struct region *last = &graph->regions.at[lifter->first_regions[i + 1] - 1];

		vec_for_each(next, &block->successors)
			vec_push(&last->successors, lifter->first_regions[*next]);
		if (insn_target_block(block_last(block)) >= 0)
			last->target = lifter->first_regions[insn_target_block(block_last(block))];
	}
}

static const char *lift_regions(struct lifter *lifter)
{
	struct graph *graph = lifter->graph;
	const struct function *function = graph->function;

	if (semantics_marks_target(function->blocks.at->insns.at))
		graph->marker = function->blocks.at->insns.at;
	graph->first_temporary = graph->location_end;
	begin_region(lifter, 0, 0, false);
	end_region(lifter, true);
	for (u32 i = 0; i < function->blocks.count; i++) {
		if (graph->regions.count > MOST_REGIONS)
			return "it has over 5,000 blocks and calls";
		add_block(lifter, i);
	}
	lifter->first_regions[function->blocks.count] = graph->regions.count;
	connect_blocks(lifter);
	return lifter->refusal;
}

/* Code that ordo does not understand may write below the stack pointer, as calls do. */
static bool may_use_red_zone(const struct graph *graph)
{
	bool may = (graph->options.features & FEATURE_RED_ZONE) && !graph->has_calls &&
		   !graph->alignment;

	vec_for_each(block, &graph->function->blocks)
		vec_for_each(insn, &block->insns)
			may &= !insn->is_opaque || insn_ends_block(insn);
	return may;
}

static const char *lift(struct lifter *lifter)
{
	struct graph *graph = lifter->graph;
	const struct stack_use *stack = &lifter->stack;

	stack_use_find(graph->function, &lifter->stack);
	if (stack->problem)
		return stack->problem;
	graph->alignment = stack->alignment;
	graph->frame_pointer = stack->frame_pointer;
	graph->has_calls = stack->has_calls;
	graph->uses_red_zone =
		(stack->uses_red_zone || may_use_red_zone(graph)) && !stack->is_shared;
	choose_registers(lifter);
	if (dialect_may_cut_vectors(&graph->dialect, graph->function))
		return "it may hand on a vector that is wider than its instructions show";
	return frame_slots_find(graph, stack, &lifter->slots) ?: lift_regions(lifter);
}

struct graph *graph_lift(const struct function *function, struct graph_options options,
			 const char **refusal)
{
	struct graph *graph = xmemdup(
		&(struct graph){ function, options, dialect_of(function, options.features) },
		sizeof(*graph));
	struct lifter lifter = { graph, .first_regions =
						xcalloc(function->blocks.count + 1, sizeof(u32)) };

	*refusal = check_function(function) ?: lift(&lifter);
	stack_use_free(&lifter.stack);
	vec_free(&lifter.slots);
	free(lifter.first_regions);
	if (*refusal) {
		graph_free(graph);
		return NULL;
	}
	graph_finish(graph);
	return graph;
}
