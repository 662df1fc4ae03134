// SPDX-License-Identifier: GPL-2.0-or-later
#include "synth/rewrite.h"

#include "opt/graph_builder.h"

static bool share_constant(const struct insn *a, const struct insn *b)
{
	for (size_t i = 0; i < a->operand_count; i++)
		for (size_t j = 0; j < b->operand_count; j++)
			if (a->operands[i].kind == OPERAND_IMMEDIATE &&
			    b->operands[j].kind == OPERAND_IMMEDIATE &&
			    a->operands[i].immediate == b->operands[j].immediate)
				return true;
	return false;
}

/* For the line table: that of the instruction whose constant it has, or else the root's. */
static u32 origin_for(const struct region *region, const struct cone *cone, const struct insn *insn)
{
	for (size_t i = 0; i < cone->count; i++)
		if (share_constant(insn, region->nodes.at[cone->nodes[i]].operation.source))
			return region->nodes.at[cone->nodes[i]].operation.source->origin;
	return region->nodes.at[cone->nodes[0]].operation.source->origin;
}

struct rewrite *rewrite_create(const struct graph *graph, const struct cone *cone,
			       const struct rule *rule, const struct sequence *sequence)
{
	struct rewrite *rewrite =
		xmemdup(&(struct rewrite){ *cone, rule, *sequence }, sizeof(*rewrite));
	struct insn decoded;

	snippet_of_sequence(&rewrite->after, &rule->before.frame, rule->vocabulary, sequence);
	for (size_t at = 0; snippet_next(&rewrite->after, &at, &decoded);) {
		decoded.origin = origin_for(&graph->regions.at[cone->region], cone, &decoded);
		vec_push(&rewrite->insns, decoded);
	}
	vec_for_each(insn, &rewrite->insns) {
		struct operation operation;

		if (!operation_describe(insn, &(struct stack_note){ 0 }, &graph->dialect,
					&operation)) {
			rewrite_free(rewrite);
			return NULL;
		}
		operation.is_synthesised = true;
		vec_push(&rewrite->operations, operation);
	}
	return rewrite;
}

void rewrite_free(struct rewrite *rewrite)
{
	if (!rewrite)
		return;
	vec_for_each(operation, &rewrite->operations)
		free(operation->own);
	vec_free(&rewrite->operations);
	vec_free(&rewrite->insns);
	snippet_free(&rewrite->after);
	free(rewrite);
}

bool rewrites_are_same(const struct rewrites *a, const struct rewrites *b)
{
	bool are_same = a->count == b->count;

	for (size_t i = 0; i < a->count && are_same; i++)
		are_same = a->at[i] == b->at[i];
	return are_same;
}

struct copier {
	const struct region *from;
	const struct rewrite **rewrite_at; /* by node */
	bool *is_needed;		   /* likewise */
	u16 *copies;			   /* by value */
	struct builder builder;
};

static void need(const struct copier *copier, u16 node)
{
	if (node != NO_INDEX)
		copier->is_needed[node] = true;
}

static void need_value(const struct copier *copier, u16 value)
{
	need(copier, copier->from->values.at[value].node);
}

static void need_leaves(const struct copier *copier, const struct rewrite *rewrite)
{
	u64 used = BIT(rewrite->sequence.result);

	for (size_t i = 0; i < rewrite->sequence.count; i++)
		used |= BIT(rewrite->sequence.steps[i].a) | BIT(rewrite->sequence.steps[i].b);
	mask_for_each(leaf, used & low_mask(SEQUENCE_INPUTS))
		need_value(copier, rewrite->cone.leaves[leaf]);
}

/* A new graph would take what has become dead for work that the source does on purpose. */
static void find_needed(const struct copier *copier)
{
	const struct region *region = copier->from;

	vec_for_each(binding, &region->exits)
		need_value(copier, binding->value);
	mask_for_each(flag, region->flags_live_out)
		need(copier, region->flag_sources[flag]);
	for (size_t i = region->nodes.count; i--;) {
		const struct node *node = &region->nodes.at[i];

		copier->is_needed[i] |= node->is_kept || node->operation.loads ||
					node->operation.stores || node->operation.may_fault;
		if (!copier->is_needed[i])
			continue;
		if (copier->rewrite_at[i]) {
			need_leaves(copier, copier->rewrite_at[i]);
			continue;
		}
		for (size_t j = 0; j < node->operation.input_count; j++)
			need_value(copier, node->inputs[j]);
		mask_for_each(flag, node_flags_read(node))
			need(copier, node->flag_sources[flag]);
	}
}

/* Returns its result. */
static u16 add_rewrite(struct copier *copier, const struct rewrite *rewrite)
{
	const struct snippet_frame *frame = &rewrite->after.frame;
	u16 held[REG_LIMIT] = { 0 }, inputs[MOST_INPUTS];

	for (size_t i = 0; i < frame->input_count; i++)
		held[frame->inputs[i]] = copier->copies[rewrite->cone.leaves[i]];
	vec_for_each(operation, &rewrite->operations) {
		const struct node *node;

		for (size_t i = 0; i < operation->input_count; i++)
			inputs[i] = held[operation->inputs[i].reg];
		node = builder_add(&copier->builder, operation, inputs);
		for (size_t i = 0; i < operation->output_count; i++)
			held[operation->outputs[i].reg] = node->outputs[i];
	}
	return held[frame->result];
}

static void copy_node(struct copier *copier, const struct node *node)
{
	u16 inputs[MOST_INPUTS];
	struct node *copy;

	for (size_t i = 0; i < node->operation.input_count; i++)
		inputs[i] = copier->copies[node->inputs[i]];
	copy = builder_add(&copier->builder, &node->operation, inputs);
	copy->is_reloaded = node->is_reloaded;
	for (size_t i = 0; i < node->operation.output_count; i++)
		copier->copies[node->outputs[i]] = copy->outputs[i];
}

static void copy_region(struct graph *made, const struct region *from, u32 index,
			const struct rewrites *rewrites)
{
	struct copier copier = { from, xcalloc(from->nodes.count, sizeof(struct rewrite *)),
				 xcalloc(from->nodes.count, sizeof(bool)),
				 xcalloc(from->values.count, sizeof(u16)) };
	struct region outline = region_outline(from);

	vec_for_each(rewrite, rewrites)
		if ((*rewrite)->cone.region == index)
			copier.rewrite_at[(*rewrite)->cone.nodes[0]] = *rewrite;
	find_needed(&copier);
	outline.target = from->target;
	vec_for_each(next, &from->successors)
		vec_push(&outline.successors, *next);
	builder_begin(&copier.builder, made, outline);
	vec_for_each(binding, &from->entries)
		copier.copies[binding->value] = builder_read(&copier.builder, binding->home);
	for (size_t i = 0; i < from->nodes.count; i++) {
		if (copier.is_needed[i] && copier.rewrite_at[i])
			copier.copies[from->nodes.at[i].outputs[0]] =
				add_rewrite(&copier, copier.rewrite_at[i]);
		else if (copier.is_needed[i])
			copy_node(&copier, &from->nodes.at[i]);
	}
	vec_for_each(binding, &from->exits)
		copier.builder.held[binding->home] = copier.copies[binding->value];
	builder_end(&copier.builder);
	free(copier.rewrite_at);
	free(copier.is_needed);
	free(copier.copies);
}

struct graph *graph_rewrite(const struct graph *graph, const struct rewrites *rewrites)
{
	struct graph *made = graph_outline(graph);

	for (u32 i = 0; i < graph->regions.count; i++)
		copy_region(made, &graph->regions.at[i], i, rewrites);
	graph_finish(made);
	return made;
}
