// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/slots.h"

#include "verify/meaning.h"

#define NO_SLOT UINT32_MAX

struct life {
	u32 slot;
	size_t last_use; /* in the schedule */
	bool is_carried; /* to another block */
	bool is_held;	 /* of a load: it cannot be done again for each use */
};

struct assigner {
	const struct net *net;
	const struct schedule *schedule;
	struct steps *steps;
	struct life *lives; /* by word */
	VEC(u32) free_slots;
};

static bool is_pass(const struct net *net, u32 index)
{
	vec_for_each(pass, &net->blocks[net->nodes.at[index].block].passes)
		if (*pass == index)
			return true;
	return false;
}

static bool is_access(const struct net_node *node)
{
	return node->op == STEP_LOAD || node->op == STEP_STORE;
}

static bool is_repeated(const struct assigner *assigner, word value)
{
	return net_node(assigner->net, value)->op == STEP_LOAD && !assigner->lives[value].is_held;
}

static void note_use(struct assigner *assigner, word value, u32 block, u32 epoch)
{
	const struct net_node *node = net_node(assigner->net, value);
	struct life *life = &assigner->lives[value];

	life->is_carried |= node->block != block && node->op != STEP_CONSTANT;
	life->is_held |= life->is_carried || node->epoch != epoch || node->bytes != STACK_WORD;
}

static void find_held(struct assigner *assigner)
{
	const struct net *net = assigner->net;
	size_t at = 0;

	for (u32 block = 0; block < net->routine->block_count; block++) {
		u32 epoch = 0;

		for (; at < assigner->schedule->block_ends[block]; at++) {
			const struct net_node *node =
				&net->nodes.at[assigner->schedule->order.at[at].node];

			note_use(assigner, node->inputs[0], block, epoch);
			note_use(assigner, node->inputs[1], block, epoch);
			assigner->lives[node->inputs[0]].is_held |= is_access(node);
			epoch += node->op == STEP_STORE;
		}
		for (size_t i = 0; i < VALUE_WORDS; i++) {
			note_use(assigner, net->blocks[block].results[i], block, epoch);
			assigner->lives[net->blocks[block].results[i]].is_held = true;
			assigner->lives[net->blocks[block].results[i]].last_use = SIZE_MAX;
		}
	}
}

static void note_last_use(struct assigner *assigner, word value, size_t at)
{
	assigner->lives[value].last_use = MAX(assigner->lives[value].last_use, at);
	if (is_repeated(assigner, value))
		note_last_use(assigner, net_node(assigner->net, value)->inputs[0], at);
}

static bool is_loop_end(const struct net *net, u32 block, u32 phi_word)
{
	size_t passes = 0;
	bool is_first = true;

	for (u32 i = 0; i < net->routine->block_count; i++) {
		vec_for_each(pass, &net->blocks[i].passes) {
			passes += net->nodes.at[*pass].number == phi_word;
			is_first &= net->nodes.at[*pass].number != phi_word || i >= block;
		}
	}
	return passes == 2 && !is_first;
}

/* Phis' words have the first slots. What a loop passes to itself stays there for those after it. */
static void assign_carried(struct assigner *assigner)
{
	const struct net *net = assigner->net;

	assigner->steps->slot_count = VALUE_WORDS * net->routine->phi_count;
	for (u32 block = 0; block < net->routine->block_count; block++) {
		const struct statement *end = net->blocks[block].end;

		vec_for_each(pass, &net->blocks[block].passes) {
			const struct net_node *copy = &net->nodes.at[*pass];
			const struct net_node *passed = net_node(net, copy->inputs[0]);
			bool is_own_phi = false;

			vec_for_each(node, &net->nodes)
				is_own_phi |=
					node->op == STEP_COPY && node->number == copy->number &&
					node->block == block && !is_pass(net, node - net->nodes.at);
			if (is_own_phi && end->kind == STATEMENT_BRANCH && passed->block == block &&
			    passed->op > STEP_COPY && assigner->lives[copy->inputs[0]].is_carried &&
			    is_loop_end(net, block, copy->number))
				assigner->lives[copy->inputs[0]].slot = copy->number;
		}
	}
	for (word value = 0; value < 2 * net->nodes.count; value++)
		if (assigner->lives[value].is_carried && assigner->lives[value].slot == NO_SLOT)
			assigner->lives[value].slot = assigner->steps->slot_count++;
}

static struct step_place in_slot(u32 slot)
{
	return (struct step_place){ PLACE_SLOT, slot };
}

static u32 take_slot(struct assigner *assigner)
{
	return assigner->free_slots.count ? assigner->free_slots.at[--assigner->free_slots.count]
					  : assigner->steps->slot_count++;
}

static struct step_place memory_of(const struct assigner *assigner, const struct net_node *access)
{
	const struct net_node *base = net_node(assigner->net, access->inputs[0]);

	return (struct step_place){ PLACE_MEMORY, assigner->lives[access->inputs[0]].slot,
				    base->op == STEP_SYMBOL
					    ? routine_name(assigner->net->routine, base->number)
					    : NULL,
				    access->constant };
}

static struct step_place place_of(const struct assigner *assigner, word value)
{
	const struct net_node *node = net_node(assigner->net, value);

	if (node->op == STEP_CONSTANT)
		return (struct step_place){ PLACE_CONSTANT, .value = node->constant };
	return is_repeated(assigner, value) ? memory_of(assigner, node)
					    : in_slot(assigner->lives[value].slot);
}

static void pass_use(struct assigner *assigner, word value, size_t at)
{
	struct life *life = &assigner->lives[value];

	if (is_repeated(assigner, value)) {
		pass_use(assigner, net_node(assigner->net, value)->inputs[0], at);
	} else if (life->last_use == at && life->slot != NO_SLOT && !life->is_carried) {
		vec_push(&assigner->free_slots, life->slot);
		life->slot = NO_SLOT;
	}
}

static void set_operands(const struct assigner *assigner, u32 index, struct step *step)
{
	const struct net *net = assigner->net;
	const struct net_node *node = &net->nodes.at[index];

	for (size_t i = 0; i < ARRAY_SIZE(step->operands); i++)
		step->operands[i] = place_of(assigner, node->inputs[i]);
	if (is_access(node))
		step->operands[0] = memory_of(assigner, node);
	else if (node->op == STEP_SYMBOL || node->op == STEP_FAR_SYMBOL)
		step->operands[0].symbol = routine_name(net->routine, node->number);
	else if (node->op == STEP_FUNNEL && !node->inputs[1])
		step->operands[1].kind = PLACE_NONE;
	else if (node->op == STEP_COPY && is_pass(net, index))
		step->results[0] = in_slot(node->number);
	else if (node->op == STEP_COPY)
		step->operands[0] = in_slot(node->number);
}

static bool shares_operand(const struct net_node *a, const struct net_node *b, size_t input)
{
	return a->inputs[input] == b->inputs[0] || a->inputs[input] == b->inputs[1];
}

/* The first factor is held in a register of its own, so it should be that of a whole row. */
static bool has_factors_reversed(const struct assigner *assigner, size_t at)
{
	const struct placed *order = assigner->schedule->order.at;
	const struct net_node *nodes = assigner->net->nodes.at, *own = &nodes[order[at].node];
	int votes = 0;

	for (s64 way = -1; way <= 1 && own->op == STEP_PRODUCT; way += 2) {
		size_t other = at + way;

		while (other < assigner->schedule->order.count &&
		       nodes[order[other].node].op != STEP_PRODUCT)
			other += way;
		if (other < assigner->schedule->order.count)
			votes += shares_operand(own, &nodes[order[other].node], 1) -
				 shares_operand(own, &nodes[order[other].node], 0);
	}
	return votes > 0;
}

static void add_step(struct assigner *assigner, size_t at)
{
	const struct placed *placed = &assigner->schedule->order.at[at];
	const struct net_node *node = &assigner->net->nodes.at[placed->node];
	word flag = node->inputs[FLAG_INPUT], first = 2 * placed->node;
	struct step step = { node->op,
			     node->bytes,
			     placed->carrier,
			     flag,
			     .flag_is_difference =
				     net_node(assigner->net, flag)->op == STEP_DIFFERS,
			     placed->is_amid_chain,
			     node->number };

	if (is_repeated(assigner, first))
		return;
	if (!placed->node) {
		step.op = STEP_CLEAR;
		vec_push(&assigner->steps->all, step);
		return;
	}
	set_operands(assigner, placed->node, &step);
	if (has_factors_reversed(assigner, at))
		SWAP(step.operands[0], step.operands[1]);
	for (word value = first; value <= first + (node->op == STEP_PRODUCT); value++) {
		struct life *life = &assigner->lives[value];

		if (node->uses[value % 2])
			step.results[value % 2] = in_slot(
				life->slot = life->is_carried ? life->slot : take_slot(assigner));
	}
	pass_use(assigner, node->inputs[0], at);
	pass_use(assigner, node->inputs[1], at);
	vec_push(&assigner->steps->all, step);
}

static size_t count_edges_to(const struct net *net, u32 block)
{
	size_t edges = 0;

	for (u32 i = 0; i < net->routine->block_count; i++)
		edges += (net->blocks[i].end->targets[0] == block) +
			 (net->blocks[i].end->targets[1] == block);
	return edges;
}

static void end_block(struct assigner *assigner, u32 number)
{
	const struct net_block *block = &assigner->net->blocks[number];
	const u32 *targets = block->end->targets;
	struct steps *steps = assigner->steps;
	bool is_first_next = targets[0] == number + 1;
	struct step step = { STEP_RETURN, STACK_WORD };

	if (block->end->kind == STATEMENT_RETURN) {
		for (size_t i = 0; i < VALUE_WORDS && block->end->operands[i]; i++)
			step.operands[i] = place_of(assigner, block->results[i]);
		vec_push(&steps->all, step);
	} else if (block->end->kind == STATEMENT_BRANCH) {
		*vec_add(&steps->all) = (struct step){
			STEP_BRANCH, .is_inverted = block->is_inverted ^ is_first_next,
			net_node(assigner->net, block->condition)->op == STEP_DIFFERS,
			.number = targets[is_first_next]
		};
		if (targets[!is_first_next] != number + 1)
			*vec_add(&steps->all) = (struct step){ STEP_JUMP, .number = targets[1] };
	} else if (!is_first_next || vec_last(&steps->all)->op == STEP_LABEL ||
		   count_edges_to(assigner->net, targets[0]) == 1) {
		/* A proof pairs blocks, so no two may become one. */
		*vec_add(&steps->all) = (struct step){ STEP_JUMP, .number = targets[0] };
	}
}

void slots_assign(const struct net *net, const struct schedule *schedule, struct steps *steps,
		  struct slot_hints *hints)
{
	struct assigner assigner = { net, schedule, steps,
				     xcalloc(2 * net->nodes.count, sizeof(struct life)) };
	size_t at = 0;

	for (word value = 0; value < 2 * net->nodes.count; value++)
		assigner.lives[value].slot = NO_SLOT;
	find_held(&assigner);
	for (size_t i = 0; i < schedule->order.count; i++)
		for (size_t j = 0; j < 2 && !is_repeated(&assigner, 2 * schedule->order.at[i].node);
		     j++)
			note_last_use(&assigner,
				      net->nodes.at[schedule->order.at[i].node].inputs[j], i);
	assign_carried(&assigner);
	hints->carried_count = steps->slot_count;
	for (u32 block = 0; block < net->routine->block_count; block++) {
		*vec_add(&steps->all) = (struct step){ STEP_LABEL, .number = block };
		for (; at < schedule->block_ends[block]; at++)
			add_step(&assigner, at);
		end_block(&assigner, block);
	}
	hints->slot_count = steps->slot_count;
	vec_free(&assigner.free_slots);
	free(assigner.lives);
}
