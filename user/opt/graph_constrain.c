// SPDX-License-Identifier: GPL-2.0-or-later
/* What limits the order of a region's nodes besides their values: the flags, and memory. */
#include "base/bitset.h"
#include "opt/graph_builder.h"
#include "target/target.h"

/* Marks each gap in which a flag is live. Gap i is before node i. */
static void mark_gaps(bool *is_live, const u16 *sources, u8 flags, size_t reader)
{
	mask_for_each(flag, flags)
		for (size_t gap = (u16)(sources[flag] + 1); gap <= reader; gap++)
			is_live[gap] = true;
}

static void find_ranges(struct region *region)
{
	size_t count = region->nodes.count;
	bool *is_live = xcalloc(count + 1, sizeof(bool));

	mark_gaps(is_live, region->flag_sources, region->flags_live_out, count);
	for (size_t i = 0; i < count; i++)
		mark_gaps(is_live, region->nodes.at[i].flag_sources,
			  node_flags_read(&region->nodes.at[i]), i);
	if (is_live[0])
		vec_add(&region->ranges)->is_open_at_start = true;
	for (size_t i = 0; i < count; i++) {
		struct node *node = &region->nodes.at[i];

		node->range = NO_INDEX;
		if (!is_live[i] && is_live[i + 1])
			vec_add(&region->ranges);
		if (!(is_live[i] || is_live[i + 1]) ||
		    !(node->operation.flags_written || node->operation.flags_read))
			continue;
		node->range = region->ranges.count - 1;
		if (vec_last(&region->ranges)->members.count)
			vec_push(&node->predecessors,
				 *vec_last(&vec_last(&region->ranges)->members));
		vec_push(&vec_last(&region->ranges)->members, i);
	}
	if (is_live[count])
		vec_last(&region->ranges)->is_open_at_end = true;
	free(is_live);
}

static bool has_own_carrier(const struct node *node)
{
	return (*vec_last(&node->forms))->carrier != CARRIER_USUAL;
}

/* Of two parts of one instruction, the first is left with the time of its load. */
static void share_latency(struct node *first, struct node *second)
{
	struct insn bare = *second->operation.source;

	bare.loads = false;
	second->latency = MAX(isa.latency(&bare), 1);
	first->latency -= MIN(first->latency, second->latency);
}

static void list_forms(const struct graph *graph, struct region *region)
{
	vec_for_each(node, &region->nodes) {
		operation_list_forms(&node->operation, region->features, node->range != NO_INDEX,
				     graph->options.uses_rules, &node->forms);
		node->latency = isa.latency(node->operation.source);
		if (node > region->nodes.at && node[-1].operation.source == node->operation.source)
			share_latency(&node[-1], node);
		node->clobbers_flags = true;
		vec_for_each(form, &node->forms)
			node->clobbers_flags &= (*form)->clobbers_flags;
	}
	vec_for_each(range, &region->ranges) {
		range->can_choose_carrier = !range->is_open_at_start && !range->is_open_at_end;
		vec_for_each(member, &range->members)
			range->can_choose_carrier &=
				has_own_carrier(&region->nodes.at[*member]) &&
				!region->nodes.at[*member].operation.flags_read ==
					(member == range->members.at);
	}
}

/* An address as two values, a symbol, and a known distance from them. */
struct resolved {
	u16 base, index;
	u8 scale, segment;
	bool is_on_stack;
	u32 symbol;
	s64 offset;
};

static u16 strip_constants(const struct region *region, const struct node *user, u8 input,
			   s64 scale, s64 *offset)
{
	u16 value = input == REG_NONE ? NO_INDEX : user->inputs[input];

	while (value != NO_INDEX && region->values.at[value].node != NO_INDEX) {
		const struct node *node = &region->nodes.at[region->values.at[value].node];
		const struct operation *sum = &node->operation;

		if (sum->algebra != ALGEBRA_SUM || sum->input_count != 1 || sum->factors[0] != 1 ||
		    sum->outputs->bytes != STACK_WORD)
			break;
		*offset += (s64)sum->constant * scale;
		value = node->inputs[0];
	}
	return value;
}

static struct resolved resolve(const struct region *region, const struct node *node)
{
	const struct memory_operand *address = &node->operation.own->address;
	const struct address *named = &node->operation.source->address;
	struct resolved resolved = { .scale = address->scale,
				     address->segment,
				     address->is_on_stack,
				     named->symbol,
				     address->relocation ? named->offset : address->offset };

	resolved.base = strip_constants(region, node, address->base, 1, &resolved.offset);
	resolved.index =
		strip_constants(region, node, address->index, address->scale, &resolved.offset);
	return resolved;
}

static bool may_overlap(const struct insn *a, const struct resolved *at_a, const struct insn *b,
			const struct resolved *at_b)
{
	u64 distance = (u64)at_b->offset - (u64)at_a->offset;

	if (at_a->base == at_b->base && at_a->index == at_b->index && at_a->scale == at_b->scale &&
	    at_a->symbol == at_b->symbol && at_a->segment == at_b->segment &&
	    at_a->is_on_stack == at_b->is_on_stack && a->address.is_in_got == b->address.is_in_got)
		return distance < a->access_size || -distance < b->access_size;
	return a->reach & b->origins;
}

struct memory_user {
	u16 node;
	struct resolved address;
	u64 *earlier; /* the users that it already comes after */
};

static void order_memory(const struct graph *graph, struct region *region)
{
	size_t words = bitset_words(region->nodes.count);
	VEC(struct memory_user) users = { 0 };

	vec_for_each(node, &region->nodes) {
		const struct operation *own = &node->operation;
		struct memory_user user = { node - region->nodes.at };

		if (!own->loads && !own->stores)
			continue;
		user.address = resolve(region, node);
		user.earlier = bitset_new(region->nodes.count);
		for (size_t i = users.count; i--;) {
			const struct operation *other =
				&region->nodes.at[users.at[i].node].operation;

			if (bitset_has(user.earlier, i) ||
			    !(graph->options.ordered_memory ||
			      ((own->stores || other->stores) &&
			       may_overlap(own->source, &user.address, other->source,
					   &users.at[i].address))))
				continue;
			vec_push(&node->predecessors, users.at[i].node);
			bitset_unite(user.earlier, users.at[i].earlier, words);
		}
		bitset_add(user.earlier, users.count);
		vec_push(&users, user);
	}
	vec_for_each(user, &users)
		free(user->earlier);
	vec_free(&users);
}

static u8 find_pool_entry(struct graph *graph, const struct node *node)
{
	size_t entry = 0;

	while (entry < graph->pool.count && graph->pool.at[entry].value != node->operation.constant)
		entry++;
	if (entry == graph->pool.count && entry < GRAPH_MAX_POOL)
		*vec_add(&graph->pool) =
			(struct pooled_constant){ node->operation.constant, node->forms.at[0] };
	return entry;
}

/* A load that is done again needs its address again, so that must not be such a load itself. */
static void find_repeatable(struct graph *graph, struct region *region)
{
	bool may_pool = graph->pool_register != REG_NONE &&
			graph->function->blocks.at[region->block].loop_depth;

	vec_for_each(node, &region->nodes) {
		const struct operation *operation = &node->operation;
		bool is_constant =
			operation->algebra == ALGEBRA_CONSTANT && node->range == NO_INDEX;
		bool is_address = operation->own && operation->own->has_address &&
				  !operation->input_count && !operation->loads &&
				  !operation->stores;

		node->is_repeatable = is_constant || is_address ||
				      (operation->algebra == ALGEBRA_LOAD &&
				       region->values.at[node->outputs[0]].use_count);
		node->pool_entry = is_constant && operation->constant && may_pool
					   ? find_pool_entry(graph, node)
					   : GRAPH_MAX_POOL;
		for (size_t i = 0; i < operation->input_count && node->is_repeatable; i++) {
			u16 producer = region->values.at[node->inputs[i]].node;

			if (producer != NO_INDEX &&
			    region->nodes.at[producer].operation.input_count)
				region->nodes.at[producer].is_repeatable = false;
		}
	}
}

static u8 find_pool_register(const struct graph *graph)
{
	regset free = graph->dialect.registers & isa.classes[0] & ~graph->callee_saved;

	vec_for_each(binding, &graph->regions.at->entries)
		free &= is_slot(binding->home) ? free : ~REG(binding->home);
	return free ? regset_first(free) : REG_NONE;
}

void graph_constrain(struct graph *graph)
{
	graph->pool_register = find_pool_register(graph);
	vec_for_each(region, &graph->regions) {
		find_ranges(region);
		list_forms(graph, region);
		order_memory(graph, region);
		find_repeatable(graph, region);
		if (graph->options.uses_rules)
			region_find_trees(region);
	}
}
