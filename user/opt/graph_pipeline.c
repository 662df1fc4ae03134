// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Software pipelining. Each stage runs exactly as often as the loop did, so every trip count is
 * right and nothing is read speculatively.
 */
#include "opt/graph_builder.h"

/* Of the loop's time, for its first and its last stage. */
#define STAGE_SHARE 0.02

enum stage {
	STAGE_LATE,
	STAGE_EARLY,
	STAGE_WHOLE,
};

struct splitter {
	const struct region *loop;
	bool *is_early;	     /* by node */
	location *crossings; /* by value: where an early one waits for the late stage */
	struct builder builder;
};

static bool is_early_value(const struct splitter *splitter, u16 value)
{
	u16 node = splitter->loop->values.at[value].node;

	return node != NO_INDEX && splitter->is_early[node];
}

/* Takes a node with all that it depends on, and its whole flag range. False if that has a store. */
static bool take(const struct region *loop, bool *is_early, u16 index)
{
	const struct node *node =
		index == NO_INDEX || is_early[index] ? NULL : &loop->nodes.at[index];
	bool is_possible = true;

	if (!node)
		return true;
	is_early[index] = true;
	for (size_t i = 0; i < node->operation.input_count; i++)
		is_possible &= take(loop, is_early, loop->values.at[node->inputs[i]].node);
	vec_for_each(earlier, &node->predecessors)
		is_possible &= take(loop, is_early, *earlier);
	/* The source has no value that the checker could match with the middle of a rewrite. */
	if (node->operation.is_synthesised && node < vec_last(&loop->nodes) &&
	    node[1].operation.is_synthesised)
		is_possible &= take(loop, is_early, index + 1);
	if (node->range != NO_INDEX)
		is_possible &=
			take(loop, is_early, *vec_last(&loop->ranges.at[node->range].members));
	return is_possible && !node->operation.stores && !node->operation.may_fault;
}

static bool choose_stages(const struct splitter *splitter, u32 cut)
{
	const struct region *loop = splitter->loop;
	size_t count = loop->nodes.count;
	bool *trial;

	if (!take(loop, splitter->is_early, *vec_last(&vec_last(&loop->ranges)->members)))
		return false;
	trial = xcalloc(count, sizeof(bool));
	for (u32 i = 0; i < MIN(cut, count); i++) {
		memcpy(trial, splitter->is_early, count);
		if (!loop->nodes.at[i].is_repeatable && take(loop, trial, i))
			memcpy(splitter->is_early, trial, count);
	}
	free(trial);
	return memchr(splitter->is_early, false, count);
}

static location find_crossings(const struct splitter *splitter, location end)
{
	const struct region *loop = splitter->loop;
	u32 counts[2] = { slot_number(end), slot_number(end) };

	for (size_t i = 0; i < loop->values.count; i++)
		if (is_early_value(splitter, i))
			splitter->crossings[i] = slot_location(loop->values.at[i].class,
							       counts[loop->values.at[i].class]++);
	return slot_location(0, MAX(counts[0], counts[1]));
}

/* The early stage writes only to its crossings, so the late one finds all else as it was. */
static void replay(struct splitter *splitter, const struct region *from, enum stage stage)
{
	struct builder *builder = &splitter->builder;
	u16 *copies = xcalloc(from->values.count, sizeof(u16)), inputs[MOST_INPUTS];

	vec_for_each(binding, &from->entries)
		copies[binding->value] = builder_read(builder, binding->home);
	for (size_t i = 0; i < from->values.count && stage == STAGE_LATE; i++)
		if (is_early_value(splitter, i))
			copies[i] = builder_read(builder, splitter->crossings[i]);
	vec_for_each(node, &from->nodes) {
		const struct node *copy;

		if (stage != STAGE_WHOLE &&
		    splitter->is_early[node - from->nodes.at] != (stage == STAGE_EARLY))
			continue;
		for (size_t i = 0; i < node->operation.input_count; i++)
			inputs[i] = copies[node->inputs[i]];
		copy = builder_add(builder, &node->operation, inputs);
		for (size_t i = 0; i < node->operation.output_count; i++) {
			copies[node->outputs[i]] = copy->outputs[i];
			if (stage == STAGE_EARLY)
				builder->held[splitter->crossings[node->outputs[i]]] =
					copy->outputs[i];
		}
	}
	vec_for_each(binding, &from->exits)
		if (stage != STAGE_EARLY)
			builder->held[binding->home] = copies[binding->value];
	free(copies);
}

static void add_stages(struct splitter *splitter, struct graph *graph, u32 first)
{
	for (u32 part = 0; part < 3; part++) {
		struct region outline = region_outline(splitter->loop);

		outline.places_block = part == 1;
		outline.share *= part == 1 ? 1 - 2 * STAGE_SHARE : STAGE_SHARE;
		outline.is_inverted = part == 0;
		outline.last = part < 2 ? outline.last : NULL;
		outline.target = part < 2 ? first + 2 - part : 0;
		for (u32 next = first + (part < 2 ? 1 : 3); next <= first + (part < 2 ? 2 : 3);
		     next++)
			vec_push(&outline.successors, next);
		builder_begin(&splitter->builder, graph, outline);
		if (part > 0)
			replay(splitter, splitter->loop, STAGE_LATE);
		if (part < 2)
			replay(splitter, splitter->loop, STAGE_EARLY);
		builder_end(&splitter->builder);
	}
}

static void add_copy(struct splitter *splitter, struct graph *graph, const struct region *region,
		     u32 loop)
{
	struct region outline = region_outline(region);

	outline.target = region->target + (region->target > loop ? 2 : 0);
	vec_for_each(next, &region->successors)
		vec_push(&outline.successors, *next + (*next > loop ? 2 : 0));
	builder_begin(&splitter->builder, graph, outline);
	replay(splitter, region, STAGE_WHOLE);
	builder_end(&splitter->builder);
}

static bool is_suitable(const struct graph *graph, u32 index)
{
	const struct region *loop = &graph->regions.at[index];
	const struct block *block = &graph->function->blocks.at[loop->block];

	vec_for_each(inbound, &graph->function->inbound)
		if (!inbound->is_entry)
			return false;
	return !graph->is_reshaped && loop->target == index && loop->last &&
	       loop->last->flow == FLOW_BRANCH && !loop->is_inverted &&
	       !(block->live_out & ANY_FLAG) && loop->ranges.count &&
	       !loop->ranges.at->is_open_at_start && !graph->options.ordered_memory &&
	       loop->nodes.count <= GRAPH_MAX_REGION / 2;
}

struct graph *graph_pipeline(const struct graph *graph, u32 region, u32 cut)
{
	const struct region *loop = &graph->regions.at[region];
	struct splitter splitter = { loop, xcalloc(loop->nodes.count, sizeof(bool)),
				     xcalloc(loop->values.count, sizeof(location)) };
	struct graph *made = NULL;

	if (is_suitable(graph, region) && choose_stages(&splitter, cut)) {
		made = graph_outline(graph);
		made->location_end = find_crossings(&splitter, graph->location_end);
		for (u32 i = 0; i < graph->regions.count; i++)
			if (i == region)
				add_stages(&splitter, made, region);
			else
				add_copy(&splitter, made, &graph->regions.at[i], region);
		graph_finish(made);
	}
	free(splitter.is_early);
	free(splitter.crossings);
	return made;
}
