// SPDX-License-Identifier: GPL-2.0-or-later
/* Writing one node: its form, its inputs' registers, and room for its outputs. */
#include "opt/allocation.h"

/* A value that is needed again this soon is worth a free register. */
#define SOON 24
#define COPY_COST 2

struct writing {
	const struct node *node;
	const struct form *form;
	u16 inputs[MOST_INPUTS];
	u16 later_use[MOST_INPUTS]; /* each one's next after this node */
	struct assignment assignment;
};

static u16 use_after_now(const struct allocator *allocator, u16 value)
{
	const struct use_link *link = &allocator->uses.at[allocator->lives[value].next_use];

	return allocator->uses.at[link->next].position;
}

static bool is_named_twice(const struct writing *writing, s8 input)
{
	for (s8 i = 0; i < writing->node->operation.input_count; i++)
		if (i != input && writing->inputs[i] == writing->inputs[input])
			return true;
	return false;
}

/* It changes a spilled value in its slot, where the result is wanted too. */
static bool works_in_place(const struct allocator *allocator, const struct writing *writing,
			   s8 input)
{
	const struct life *old = &allocator->lives[writing->inputs[input]];
	u16 result = writing->node->outputs[0];
	const struct life *life = &allocator->lives[result];
	u8 bytes = writing->node->operation.outputs->bytes;

	if (writing->later_use[input] != NEVER || old->backup == NOWHERE ||
	    allocator->stored_bytes[old->backup] != bytes ||
	    writing->node->operation.inputs[input].bytes != bytes ||
	    (life->exit_slot == old->backup ? life->exit_bytes != bytes
					    : allocator->is_exit_slot[old->backup] &&
						      life->end == allocator->region->nodes.count))
		return false;
	return (allocator->plan->values[result].wishes & WISH_MEMORY) ||
	       (life->exit_slot == old->backup &&
		allocation_next_use(allocator, result) == allocator->region->nodes.count);
}

static bool folds(const struct allocator *allocator, const struct writing *writing,
		  const struct form *form)
{
	s8 input = form->foldable;
	u16 value = writing->inputs[input == NO_OPERAND ? 0 : input];

	if (input == NO_OPERAND || allocator->lives[value].registers ||
	    form->fixed_inputs[input] != REG_NONE ||
	    !allocation_is_in_memory(allocator, value,
				     writing->node->operation.inputs[input].bytes) ||
	    is_named_twice(writing, input))
		return false;
	if (form->tied[0] == input)
		return form->output_count == 1 && works_in_place(allocator, writing, input);
	return writing->later_use[input] - allocator->position > SOON ||
	       allocator->lives[value].keeping == KEEPING_DEFERRED ||
	       (allocator->plan->values[value].wishes & WISH_MEMORY) ||
	       !(allocation_class_of(allocator, value) & allocator->usable & ~allocator->occupied);
}

static u8 wanted_register(const struct allocator *allocator, u16 value)
{
	u8 chosen = allocator->plan->values[value].reg;

	return chosen == REG_NONE ? allocator->lives[value].wish : chosen;
}

/* In copies and loads, and in halves of one for a result that lands in the wrong register. */
static int cost_of(const struct allocator *allocator, const struct writing *writing,
		   const struct form *form)
{
	bool is_folded = folds(allocator, writing, form);
	int cost = form->cost;

	for (s8 i = 0; i < writing->node->operation.input_count; i++) {
		u64 registers = allocator->lives[writing->inputs[i]].registers;
		bool is_tied = form->tied[0] == i || form->tied[1] == i;
		u8 wanted = form->tied[0] == i
				    ? wanted_register(allocator, writing->node->outputs[0])
				    : REG_NONE;

		if (is_folded && form->foldable == i)
			cost -= is_tied;
		else if (!registers || (form->fixed_inputs[i] != REG_NONE &&
					!(registers & BIT(form->fixed_inputs[i]))))
			cost += COPY_COST +
				(is_tied ? writing->later_use[i] != NEVER
					 : form->fixed_inputs[i] != REG_NONE && i < 2 &&
						   writing->later_use[!i] < writing->later_use[i]);
		else if (is_tied && writing->later_use[i] != NEVER &&
			 !(registers & (registers - 1)))
			cost += COPY_COST;
		else if (wanted != REG_NONE && !(registers & BIT(wanted)))
			cost += allocator->occupied & BIT(wanted) ? 1 : COPY_COST;
	}
	return cost;
}

static bool fits(const struct allocator *allocator, const struct node *node,
		 const struct form *form)
{
	struct flag_state flags = allocator->flags[allocator->position];

	return form->carrier == flags.carrier &&
	       !(flags.are_live && form->clobbers_flags && node->range == NO_INDEX);
}

static u8 choose_form(const struct allocator *allocator, const struct writing *writing, u8 asked)
{
	const struct forms *forms = &writing->node->forms;
	int lowest = INT16_MAX;
	u8 chosen = 0;

	if (forms->count == 1 || (asked && fits(allocator, writing->node, forms->at[asked - 1])))
		return MAX(asked, 1) - 1;
	for (u8 i = 0; i < forms->count; i++) {
		int cost =
			forms->at[i]->cost < lowest + (forms->at[i]->foldable ==
							       forms->at[i]->tied[0] &&
						       allocator->lives[writing->node->outputs[0]]
								       .exit_slot != NOWHERE) &&
					fits(allocator, writing->node, forms->at[i])
				? cost_of(allocator, writing, forms->at[i])
				: INT32_MAX;

		if (cost < lowest) {
			lowest = cost;
			chosen = i;
		}
	}
	return chosen;
}

static void fix_input(struct allocator *allocator, struct writing *writing, s8 input)
{
	u8 reg = writing->assignment.inputs[input] = writing->form->fixed_inputs[input];
	u16 value = writing->inputs[input];

	if (allocator->lives[value].registers & BIT(reg))
		return;
	allocation_move_away(allocator, reg);
	allocation_fetch(allocator, value, reg);
	allocation_hold(allocator, value, reg);
}

static void gather_inputs(struct allocator *allocator, struct writing *writing)
{
	const struct form *form = writing->form;
	struct assignment *assignment = &writing->assignment;
	s8 count = (s8)writing->node->operation.input_count;

	assignment->is_folded = folds(allocator, writing, form);
	for (s8 i = 0; i < count; i++)
		allocator->locked |=
			form->fixed_inputs[i] == REG_NONE ? 0 : BIT(form->fixed_inputs[i]);
	for (s8 i = 0; i < count && allocator->locked; i++)
		if (form->fixed_inputs[i] != REG_NONE)
			fix_input(allocator, writing, i);
	for (s8 i = 0; i < count; i++)
		if (form->fixed_inputs[i] == REG_NONE &&
		    !(assignment->is_folded && i == form->foldable))
			assignment->inputs[i] =
				allocation_bring(allocator, writing->inputs[i], form->allowed);
	if (assignment->is_folded)
		assignment->memory =
			allocation_memory_of(allocator, writing->inputs[form->foldable]);
}

/* Steps past this node's use of a value, and frees what that was the last of. */
static void pass_use(struct allocator *allocator, u16 value)
{
	struct life *life = &allocator->lives[value];

	if (allocation_next_use(allocator, value) != allocator->position)
		return;
	life->next_use = allocator->uses.at[life->next_use].next;
	if (life->keeping == KEEPING_DEFERRED) {
		const struct node *maker =
			&allocator->region->nodes.at[allocator->region->values.at[value].node];

		for (size_t i = 0; i < maker->operation.input_count; i++)
			pass_use(allocator, maker->inputs[i]);
	}
	/* In a register that some form fixes, it may well serve the next such form too. */
	if (!life->next_use ||
	    (life->keeping == KEEPING_DEFERRED && !(life->registers & allocator->contested)))
		allocation_release(allocator, value);
}

/* The input's register if its value can spare that, or else a copy. `taken` is the other output's.
 */
static u8 tie_output(struct allocator *allocator, struct writing *writing, size_t output, u64 taken)
{
	s8 input = writing->form->tied[output];
	u8 reg = writing->assignment.inputs[input], copy;
	u16 value = writing->inputs[input],
	    result = writing->node
			     ->outputs[output < writing->node->operation.output_count ? output : 0];
	const struct life *life = &allocator->lives[value];
	u64 free = allocation_class_of(allocator, value) & writing->form->allowed &
		   allocator->usable & ~allocator->occupied & ~allocator->locked;
	bool is_needed = (allocator->occupied & BIT(reg)) && life->registers == BIT(reg);

	if (!(taken & BIT(reg)) &&
	    (!is_needed || !free || writing->form->fixed_outputs[output] != REG_NONE ||
	     wanted_register(allocator, result) == reg ||
	     ((life->backup != NOWHERE || life->keeping != KEEPING_HELD) &&
	      writing->later_use[input] - allocator->position > SOON))) {
		if (is_needed && (life->backup != NOWHERE || life->keeping != KEEPING_HELD) &&
		    writing->later_use[input] - allocator->position > SOON)
			allocation_vacate(allocator, reg);
		allocation_move_away(allocator, reg);
		return reg;
	}
	copy = writing->form->fixed_outputs[output] == REG_NONE
		       ? allocation_pick(allocator, result, writing->form->allowed)
		       : writing->form->fixed_outputs[output];
	allocation_note(allocator, WORK_MOVE);
	write_move(&allocator->plan->code, &allocator->graph->dialect, copy, reg,
		   allocator->region->values.at[value].bytes);
	allocator->locked |= BIT(copy);
	return copy;
}

/* What is written before the node must spare its inputs. The node itself reads them first. */
static void place_outputs(struct allocator *allocator, struct writing *writing)
{
	const struct form *form = writing->form;
	u8 *outputs = writing->assignment.outputs;
	u64 taken = 0, fixed = 0;

	for (size_t i = 0; i < form->output_count; i++)
		fixed |= form->fixed_outputs[i] == REG_NONE ? 0 : BIT(form->fixed_outputs[i]);
	allocator->locked |= fixed;
	for (size_t i = 0; i < form->output_count; i++) {
		bool is_fixed = form->fixed_outputs[i] != REG_NONE;

		/* One value may be both inputs, in the register that the other output must have. */
		if (form->tied[i] != NO_OPERAND)
			outputs[i] =
				tie_output(allocator, writing, i, is_fixed ? taken : taken | fixed);
		else if (is_fixed)
			allocation_move_away(allocator, outputs[i] = form->fixed_outputs[i]);
		else
			continue;
		taken |= BIT(outputs[i]);
	}
	for (size_t i = 0; i < form->output_count; i++) {
		allocator->locked = taken;
		if (form->tied[i] == NO_OPERAND && form->fixed_outputs[i] == REG_NONE)
			outputs[i] = allocation_pick(allocator, writing->node->outputs[i],
						     form->allowed);
		taken |= BIT(outputs[i]);
	}
	allocator->plan->needs.written |= taken;
}

/* A value that only waits to leave in a slot goes there at once, if it can. */
static void settle(struct allocator *allocator, u16 value)
{
	struct life *life = &allocator->lives[value];

	if (!life->next_use) {
		allocation_release(allocator, value);
	} else if (life->exit_slot != NOWHERE && life->registers && life->exits_left == 1 &&
		   allocation_next_use(allocator, value) == allocator->region->nodes.count) {
		if (allocator->holders[life->exit_slot] == NO_INDEX)
			allocation_store(allocator, value, life->exit_slot, life->exit_bytes);
		if (life->backup != life->exit_slot)
			return;
		allocator->occupied &= ~life->registers;
		life->registers = 0;
	}
}

static u32 work_of(const struct writing *writing, bool is_in_place)
{
	const struct operation *operation = &writing->node->operation;

	return WORK_INSTRUCTION + writing->form->cost / COPY_COST * WORK_INSTRUCTION +
	       writing->form->cost % COPY_COST +
	       (writing->assignment.is_folded ? WORK_MEMORY_OPERAND : 0) +
	       (is_in_place ? WORK_STORE : 0) +
	       (operation->algebra == ALGEBRA_CONSTANT && operation->constant > UINT32_MAX
			? WORK_MEMORY_OPERAND
			: 0);
}

static void write_operation(struct allocator *allocator, struct writing *writing)
{
	const struct node *node = writing->node;
	const struct form *form = writing->form;
	location in_place = NOWHERE;

	gather_inputs(allocator, writing);
	if (form->has_address)
		writing->assignment.memory =
			allocation_resolve(allocator, form, writing->assignment.inputs);
	if (writing->assignment.is_folded && form->tied[0] == form->foldable)
		in_place = allocator->lives[writing->inputs[form->foldable]].backup;
	/* A slot that the node reads stays taken until it has been written. */
	for (size_t i = 0; i < node->operation.input_count; i++)
		if (!writing->assignment.is_folded || (s8)i != form->foldable ||
		    allocator->lives[writing->inputs[i]].backup == NOWHERE)
			pass_use(allocator, writing->inputs[i]);
	if (in_place == NOWHERE)
		place_outputs(allocator, writing);
	if (allocator->flags[allocator->position].clears) {
		allocation_note(allocator, WORK_INSTRUCTION);
		write_carries_clear(&allocator->plan->code);
	}
	allocation_note(allocator, work_of(writing, in_place != NOWHERE));
	write_form(&allocator->plan->code, form, &writing->assignment);
	if (writing->assignment.is_folded)
		pass_use(allocator, writing->inputs[form->foldable]);
	for (size_t i = 0; i < node->operation.output_count; i++)
		allocation_hold(allocator, node->outputs[i],
				in_place == NOWHERE ? writing->assignment.outputs[i] : in_place);
}

void allocation_write_node(struct allocator *allocator, u16 index)
{
	const struct node *node = &allocator->region->nodes.at[index];
	struct writing writing = { node };

	if (node->is_repeatable && allocator->lives[node->outputs[0]].keeping == KEEPING_DEFERRED)
		return;
	allocator->origin = node->operation.source->origin;
	allocator->locked = 0;
	if (node->is_repeatable &&
	    allocator->lives[node->outputs[0]].keeping == KEEPING_REPEATABLE) {
		allocation_bring(allocator, node->outputs[0], node->forms.at[0]->allowed);
		return;
	}
	for (size_t i = 0; i < node->operation.input_count; i++) {
		writing.inputs[i] = plan_input(allocator->region, allocator->plan, index, i);
		writing.later_use[i] = use_after_now(allocator, writing.inputs[i]);
	}
	allocator->plan->forms[index] =
		choose_form(allocator, &writing, allocator->plan->nodes[index].form);
	writing.form = node->forms.at[allocator->plan->forms[index]];
	write_operation(allocator, &writing);
	for (size_t i = 0; i < node->operation.output_count; i++)
		settle(allocator, node->outputs[i]);
	for (size_t i = 0; i < node->operation.input_count; i++)
		if (allocator->lives[writing.inputs[i]].next_use)
			settle(allocator, writing.inputs[i]);
}
