// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/graph_builder.h"

#include "target/target.h"

u8 location_class(location place)
{
	return is_slot(place) ? place % 2 : !(isa.classes[0] & REG(place));
}

struct graph *graph_outline(const struct graph *graph)
{
	struct graph *made = xmemdup(graph, sizeof(*made));

	memset(&made->regions, 0, sizeof(made->regions));
	memset(&made->bundles, 0, sizeof(made->bundles));
	memset(&made->pool, 0, sizeof(made->pool));
	memset(&made->own_forms, 0, sizeof(made->own_forms));
	memset(&made->own_insns, 0, sizeof(made->own_insns));
	made->port_count = 0;
	return made;
}

struct region region_outline(const struct region *region)
{
	return (struct region){ .block = region->block,
				.origin = region->origin,
				.places_block = region->places_block,
				.features = region->features,
				.last = region->last,
				.stack = region->stack,
				.exits_function = region->exits_function,
				.is_inverted = region->is_inverted,
				.share = region->share,
				.course = region->course };
}

void builder_begin(struct builder *builder, struct graph *graph, struct region region)
{
	vec_push(&graph->regions, region);
	*builder = (struct builder){ graph, vec_last(&graph->regions),
				     xcalloc(graph->location_end, sizeof(u16)) };
	memset(builder->held, 0xff, graph->location_end * sizeof(u16));
	memset(builder->region->flag_sources, 0xff, sizeof(region.flag_sources));
}

static u16 add_value(struct region *region, struct value value)
{
	vec_push(&region->values, value);
	return region->values.count - 1;
}

u16 builder_read(struct builder *builder, location place)
{
	if (builder->held[place] != NO_INDEX)
		return builder->held[place];
	builder->held[place] =
		add_value(builder->region, (struct value){ NO_INDEX, location_class(place) });
	*vec_add(&builder->region->entries) = (struct binding){ place, builder->held[place] };
	return builder->held[place];
}

struct node *builder_add(struct builder *builder, const struct operation *operation,
			 const u16 *inputs)
{
	struct region *region = builder->region;
	struct node *node = vec_add(&region->nodes);
	u16 index = region->nodes.count - 1;

	node->operation = *operation;
	memcpy(node->inputs, inputs, operation->input_count * sizeof(*inputs));
	memcpy(node->flag_sources, region->flag_sources, sizeof(node->flag_sources));
	for (size_t i = 0; i < operation->output_count; i++)
		node->outputs[i] =
			add_value(region, (struct value){ index, operation->outputs[i].class,
							  operation->outputs[i].bytes });
	mask_for_each(flag, operation->flags_written)
		region->flag_sources[flag] = index;
	return node;
}

void builder_end(struct builder *builder)
{
	for (location place = 0; place < builder->graph->location_end; place++)
		if (builder->held[place] != NO_INDEX)
			*vec_add(&builder->region->exits) =
				(struct binding){ place, builder->held[place] };
	free(builder->held);
}

static void mark_flags(struct region *region, const u16 *sources, u8 flags)
{
	mask_for_each(flag, flags)
		if (sources[flag] != NO_INDEX)
			region->nodes.at[sources[flag]].flags_needed |= BIT(flag);
}

void region_mark(struct region *region)
{
	vec_for_each(value, &region->values)
		value->use_count = 0;
	vec_for_each(node, &region->nodes)
		node->flags_needed = 0;
	vec_for_each(binding, &region->exits)
		region->values.at[binding->value].use_count += binding->port != UINT32_MAX;
	mark_flags(region, region->flag_sources, region->flags_live_out);
	for (size_t i = region->nodes.count; i--;) {
		struct node *node = &region->nodes.at[i];
		const struct operation *operation = &node->operation;

		/* A load whose value nobody needs is there for its own sake, as a volatile one is.
		 */
		node->is_live = node->is_kept || node->flags_needed || operation->stores ||
				operation->may_fault || (operation->loads && !node->is_duplicate);
		for (size_t j = 0; j < operation->output_count; j++)
			node->is_live |= region->values.at[node->outputs[j]].use_count;
		if (!node->is_live)
			continue;
		for (size_t j = 0; j < operation->input_count; j++)
			region->values.at[node->inputs[j]].use_count++;
		mark_flags(region, node->flag_sources, node_flags_read(node));
	}
}

static void renumber_sources(u16 *sources, const u16 *numbers)
{
	for (size_t flag = 0; flag < FLAG_LIMIT; flag++)
		sources[flag] = sources[flag] == NO_INDEX ? NO_INDEX : numbers[sources[flag]];
}

void region_sweep(struct region *region)
{
	u16 *numbers = xcalloc(region->nodes.count, sizeof(u16));
	size_t kept = 0;

	for (size_t i = 0; i < region->nodes.count; i++) {
		struct node *node = &region->nodes.at[i];

		numbers[i] = node->is_live ? kept : NO_INDEX;
		for (size_t j = 0; j < node->operation.output_count; j++)
			region->values.at[node->outputs[j]].node = numbers[i];
		renumber_sources(node->flag_sources, numbers);
		if (node->is_live)
			region->nodes.at[kept++] = *node;
	}
	region->nodes.count = kept;
	renumber_sources(region->flag_sources, numbers);
	free(numbers);
}

static void region_free(struct region *region)
{
	vec_for_each(node, &region->nodes) {
		vec_for_each(form, &node->forms)
			free(*form);
		vec_free(&node->forms);
		vec_free(&node->predecessors);
	}
	vec_for_each(range, &region->ranges)
		vec_free(&range->members);
	vec_for_each(tree, &region->trees)
		vec_free(&tree->sites);
	vec_free(&region->nodes);
	vec_free(&region->values);
	vec_free(&region->entries);
	vec_free(&region->exits);
	vec_free(&region->successors);
	vec_free(&region->ranges);
	vec_free(&region->trees);
}

void graph_free(struct graph *graph)
{
	if (!graph)
		return;
	vec_for_each(region, &graph->regions)
		region_free(region);
	vec_for_each(bundle, &graph->bundles)
		vec_free(&bundle->ports);
	vec_for_each(form, &graph->own_forms)
		free(*form);
	vec_for_each(insn, &graph->own_insns)
		free(*insn);
	vec_free(&graph->own_insns);
	vec_free(&graph->regions);
	vec_free(&graph->bundles);
	vec_free(&graph->pool);
	vec_free(&graph->own_forms);
	free(graph);
}
