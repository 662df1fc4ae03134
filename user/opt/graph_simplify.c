// SPDX-License-Identifier: GPL-2.0-or-later
/* Doing away with copies and repeated constants, and fusing what one instruction can do. */
#include "opt/graph_builder.h"

static bool is_plain_constant(const struct node *node)
{
	return node->operation.algebra == ALGEBRA_CONSTANT && !node->flags_needed;
}

/* The value that can stand for a node's own, which may be just that. */
static u16 find_equal(const struct region *region, const struct node *node)
{
	const struct operation *operation = &node->operation;

	if (operation->algebra == ALGEBRA_COPY &&
	    region->values.at[node->inputs[0]].bytes <= operation->outputs->bytes)
		return node->inputs[0];
	for (const struct node *earlier = region->nodes.at; is_plain_constant(node); earlier++)
		if (is_plain_constant(earlier) &&
		    earlier->operation.constant == operation->constant)
			return earlier->outputs[0];
	return node->outputs[0];
}

static void drop_copies(struct region *region)
{
	u16 *equal = xcalloc(region->values.count, sizeof(u16));

	for (size_t i = 0; i < region->values.count; i++)
		equal[i] = i;
	vec_for_each(node, &region->nodes) {
		for (size_t i = 0; i < node->operation.input_count; i++)
			node->inputs[i] = equal[node->inputs[i]];
		if (node->operation.output_count)
			equal[node->outputs[0]] = find_equal(region, node);
	}
	vec_for_each(binding, &region->exits)
		binding->value = equal[binding->value];
	free(equal);
}

/* The node whose result goes nowhere else, and has the same width; or NULL. */
static const struct node *sole_producer(const struct region *region, const struct node *node,
					size_t input)
{
	const struct value *value = &region->values.at[node->inputs[input]];
	const struct node *producer =
		value->node == NO_INDEX ? NULL : &region->nodes.at[value->node];

	return producer && value->use_count == 1 && !producer->flags_needed &&
			       !producer->operation.is_synthesised &&
			       !node->operation.is_synthesised &&
			       producer->operation.outputs->bytes == node->operation.outputs->bytes
		       ? producer
		       : NULL;
}

static bool only_adds_constant(const struct operation *operation)
{
	return operation->algebra == ALGEBRA_SUM && operation->input_count == 1 &&
	       operation->factors[0] == 1;
}

static void merge_adds(const struct region *region, struct node *node, size_t input)
{
	const struct node *producer = sole_producer(region, node, input);
	struct operation *sum = &node->operation;
	u64 constant;

	if (!producer || producer->operation.algebra != ALGEBRA_SUM || sum->factors[input] != 1)
		return;
	constant = sum->constant + producer->operation.constant;
	if (sum->outputs->bytes == 8 && (s64)constant != (s32)constant)
		return;
	if (only_adds_constant(&producer->operation)) {
		node->inputs[input] = producer->inputs[0];
	} else if (only_adds_constant(sum) && producer->operation.input_count == 2) {
		sum->input_count = 2;
		memcpy(sum->factors, producer->operation.factors, sizeof(sum->factors));
		memcpy(node->inputs, producer->inputs, sizeof(node->inputs));
	} else {
		return;
	}
	sum->inputs[0] = sum->inputs[1] = sum->outputs[0];
	sum->constant = constant;
	sum->flags_written = sum->flags_merged = sum->flags_described = 0;
	sum->fusion = RULE_MERGE_ADDS;
	sum->own = NULL;
}

static void fuse_complement(const struct region *region, struct node *node, size_t input)
{
	const struct node *producer = sole_producer(region, node, input);

	if (!producer || producer->operation.algebra != ALGEBRA_NOT ||
	    !operation_can_fuse(ALGEBRA_AND_NOT, region->features))
		return;
	node->inputs[1] = node->inputs[!input];
	node->inputs[0] = producer->inputs[0];
	node->operation.algebra = ALGEBRA_AND_NOT;
	node->operation.flags_described = 0;
	node->operation.fusion = RULE_AND_NOT;
	node->operation.own = NULL;
}

static void redirect_flags(u16 *sources, u16 from, u16 to)
{
	for (size_t flag = 0; flag < FLAG_LIMIT; flag++)
		sources[flag] = sources[flag] == from ? to : sources[flag];
}

static bool drop_test(struct region *region, const struct node *test)
{
	u16 source = region->values.at[test->inputs[0]].node, index = test - region->nodes.at;
	const struct operation *producer =
		source == NO_INDEX ? NULL : &region->nodes.at[source].operation;

	if (!producer || producer->is_synthesised ||
	    (test->flags_needed & ~producer->flags_described) ||
	    producer->outputs->bytes != test->operation.inputs->bytes)
		return false;
	for (u16 between = source + 1; between < index; between++)
		if (region->nodes.at[between].operation.flags_written)
			return false;
	vec_for_each(node, &region->nodes)
		redirect_flags(node->flag_sources, index, source);
	redirect_flags(region->flag_sources, index, source);
	region->nodes.at[source].flags_needed |= test->flags_needed;
	return true;
}

static void fuse(struct graph *graph, struct region *region)
{
	vec_for_each(node, &region->nodes)
		if (node->operation.algebra == ALGEBRA_TEST)
			graph->tests_dropped += drop_test(region, node);
	vec_for_each(node, &region->nodes) {
		for (size_t i = 0; i < node->operation.input_count && !node->flags_needed; i++) {
			if (node->operation.algebra == ALGEBRA_SUM)
				merge_adds(region, node, i);
			else if (node->operation.algebra == ALGEBRA_AND)
				fuse_complement(region, node, i);
		}
	}
}

static bool is_same_load(const struct node *a, const struct node *b)
{
	const struct memory_operand *own = &a->operation.own->address,
				    *other = &b->operation.own->address;

	return a->operation.outputs->bytes == b->operation.outputs->bytes &&
	       a->operation.input_count == b->operation.input_count &&
	       !memcmp(a->inputs, b->inputs, a->operation.input_count * sizeof(u16)) &&
	       own->base == other->base && own->index == other->index &&
	       own->scale == other->scale && own->segment == other->segment &&
	       own->is_on_stack == other->is_on_stack && own->relocation == other->relocation &&
	       own->symbol == other->symbol && own->offset == other->offset;
}

/* By value: whether it is a load that only wide products use. */
static bool *find_loaded_factors(const struct region *region)
{
	bool *is_factor = xcalloc(region->values.count, sizeof(bool));

	vec_for_each(node, &region->nodes) {
		for (size_t i = 0; i < node->operation.input_count; i++)
			is_factor[node->inputs[i]] &= node->operation.output_count == MOST_OUTPUTS;
		if (node->operation.algebra == ALGEBRA_LOAD && node->operation.own)
			is_factor[node->outputs[0]] = region->values.at[node->outputs[0]].use_count;
	}
	vec_for_each(binding, &region->exits)
		is_factor[binding->value] = false;
	return is_factor;
}

/* A factor that is loaded for each product becomes one value, so that neighbours can share it. */
static void merge_factors(struct region *region)
{
	bool *is_factor = find_loaded_factors(region);

	vec_for_each(node, &region->nodes) {
		if (node->operation.algebra != ALGEBRA_LOAD || !is_factor[node->outputs[0]])
			continue;
		for (const struct node *later = node + 1;
		     later <= vec_last(&region->nodes) && !later->operation.stores; later++) {
			if (later->operation.algebra != ALGEBRA_LOAD ||
			    !is_factor[later->outputs[0]] || !is_same_load(node, later))
				continue;
			is_factor[later->outputs[0]] = false;
			region->nodes.at[later - region->nodes.at].is_duplicate =
				node->is_reloaded = true;
			vec_for_each(user, &region->nodes)
				for (size_t i = 0; i < user->operation.input_count; i++)
					if (user->inputs[i] == later->outputs[0])
						user->inputs[i] = node->outputs[0];
		}
	}
	free(is_factor);
}

static void tidy(const struct graph *graph, struct region *region)
{
	region_mark(region);
	region_sweep(region);
}

void graph_simplify(struct graph *graph)
{
	vec_for_each(region, &graph->regions) {
		drop_copies(region);
		tidy(graph, region);
		if (graph->options.uses_rules)
			fuse(graph, region);
		if (graph->options.uses_rules && !graph->options.ordered_memory)
			merge_factors(region);
		tidy(graph, region);
	}
}
