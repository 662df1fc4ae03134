// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/variant.h"

#include <math.h>

#include "synth/rule_cache.h"

/* No region is left wholly alone, or code could pile up in it unnoticed. */
#define LEAST_SHARE 0.003
#define RECIPE_FORMAT 1
/* In this one, the head's `cut` counts the moves of opt/reshape.h that follow it. */
#define RESHAPED_RECIPE_FORMAT 2
/* Opens the text of any rewrites, which ends with a NUL before the head. */
#define REWRITES_MARK "rewrites\n"

struct recipe_head {
	u32 format, features, uses_rules, pipelined_region, cut;
};

static double size_of(const struct region *region)
{
	return (double)region->nodes.count + 1;
}

/* A block's share goes to its regions by their sizes. */
static void share_out(struct graph *graph, const double *block_shares)
{
	double *sizes = xcalloc(graph->function->blocks.count, sizeof(double));

	vec_for_each(region, &graph->regions)
		sizes[region->block] += size_of(region);
	vec_for_each(region, &graph->regions)
		region->share =
			size_of(region) / sizes[region->block] * block_shares[region->block];
	free(sizes);
}

/* Takes over the graph. */
static struct variant *add_variant(struct variants *variants, const struct workshop *workshop,
				   struct graph *graph, const struct rewrites *rewrites, u32 region,
				   u32 cut)
{
	size_t count = graph->regions.count;
	struct variant variant = { graph, region, cut, xcalloc(count, sizeof(double)),
				   xcalloc(count, sizeof(double)) };
	struct candidate *first = candidate_create(graph);

	vec_for_each(rewrite, rewrites)
		vec_push(&variant.rewrites, *rewrite);
	for (size_t i = 0; i < count; i++)
		variant.shares[i] = graph->regions.at[i].share + LEAST_SHARE / (double)count;
	lowering_run(workshop->lowering, first);
	for (size_t i = 0; i < count; i++)
		variant.work_weights[i] =
			variant.shares[i] / fmax(first->plans[i]->work,
						 WORK_INSTRUCTION * size_of(&graph->regions.at[i]));
	candidate_free(first);
	vec_push(&variants->all, xmemdup(&variant, sizeof(variant)));
	return *vec_last(&variants->all);
}

const char *variants_init(struct variants *variants, const struct workshop *workshop,
			  struct graph_options options, const double *block_shares)
{
	const char *refusal;
	struct graph *graph = graph_lift(workshop->study->space->input, options, &refusal);
	const struct variant *own;
	char *cache;

	*variants = (struct variants){ 0 };
	if (!graph)
		return refusal;
	share_out(graph, block_shares);
	own = add_variant(variants, workshop, graph, &(struct rewrites){ 0 }, 0, 0);
	cache = rule_cache_path();
	variants->synthesis = synthesis_create(graph, own->shares, cache);
	free(cache);
	return NULL;
}

static void variant_free(struct variant *variant)
{
	graph_free(variant->graph);
	vec_free(&variant->rewrites);
	free(variant->shares);
	free(variant->work_weights);
	free(variant);
}

void variants_free(struct variants *variants)
{
	synthesis_free(variants->synthesis);
	vec_for_each(variant, &variants->all)
		variant_free(*variant);
	vec_free(&variants->all);
}

void variants_drop_since(struct variants *variants, size_t count)
{
	while (variants->all.count > count)
		variant_free(variants->all.at[--variants->all.count]);
}

static const struct variant *find_known(const struct variants *variants,
					const struct rewrites *rewrites, u32 region, u32 cut)
{
	vec_for_each(variant, &variants->all)
		if (!(*variant)->parent && (*variant)->pipelined_region == region &&
		    (*variant)->cut == cut && rewrites_are_same(&(*variant)->rewrites, rewrites))
			return *variant;
	return NULL;
}

const struct variant *variants_rewrite(struct variants *variants, const struct workshop *workshop,
				       const struct rewrites *rewrites)
{
	return find_known(variants, rewrites, 0, 0)
		       ?: add_variant(variants, workshop,
				      graph_rewrite(variants->all.at[0]->graph, rewrites), rewrites,
				      0, 0);
}

const struct variant *variants_get(struct variants *variants, const struct workshop *workshop,
				   const struct variant *base, u32 region, u32 cut)
{
	const struct variant *known =
		base->parent ? NULL : find_known(variants, &base->rewrites, region, cut);
	struct graph *graph = !known && region && region < base->graph->regions.count
				      ? graph_pipeline(base->graph, region, cut)
				      : NULL;

	return graph ? add_variant(variants, workshop, graph, &base->rewrites, region, cut) : known;
}

const struct variant *variants_reshape(struct variants *variants, const struct workshop *workshop,
				       const struct variant *parent, struct reshaping move)
{
	struct variant *made;
	struct graph *graph;

	vec_for_each(variant, &variants->all)
		if ((*variant)->parent == parent && !memcmp(&(*variant)->move, &move, sizeof(move)))
			return *variant;
	graph = parent->pipelined_region ? NULL : graph_reshape(parent->graph, move);
	if (!graph)
		return NULL;
	made = add_variant(variants, workshop, graph, &parent->rewrites, 0, 0);
	made->parent = parent;
	made->move = move;
	return made;
}

const struct variant *variants_find(const struct variants *variants, const struct trial *trial)
{
	struct variant *const *variant = variants->all.at;

	while ((*variant)->graph != trial->candidate->graph)
		variant++;
	return *variant;
}

static void write_moves(const struct variant *variant, struct buffer *recipe)
{
	if (!variant->parent)
		return;
	write_moves(variant->parent, recipe);
	buffer_append(recipe, &variant->move, sizeof(variant->move));
}

void recipe_write(const struct variant *variant, const struct trial *trial, struct buffer *recipe)
{
	const struct graph_options *options = &variant->graph->options;
	struct recipe_head head = { RECIPE_FORMAT, options->features, options->uses_rules,
				    variant->pipelined_region, variant->cut };

	for (const struct variant *step = variant; step->parent; step = step->parent) {
		head.format = RESHAPED_RECIPE_FORMAT;
		head.cut++;
	}
	if (variant->rewrites.count) {
		buffer_printf(recipe, REWRITES_MARK);
		rewrites_print(&variant->rewrites, recipe);
		buffer_extend(recipe, 1);
	}
	buffer_append(recipe, &head, sizeof(head));
	write_moves(variant, recipe);
	candidate_encode(trial->candidate, recipe);
}

static size_t size_of_rewrites(const struct buffer *recipe)
{
	const char *text = buffer_text(recipe);

	return starts_with(text, REWRITES_MARK) ? strlen(text) + 1 : 0;
}

static bool read_head(const struct buffer *recipe, struct recipe_head *head)
{
	if (recipe->size < size_of_rewrites(recipe) + sizeof(*head))
		return false;
	memcpy(head, recipe->bytes + size_of_rewrites(recipe), sizeof(*head));
	return head->format == RECIPE_FORMAT || head->format == RESHAPED_RECIPE_FORMAT;
}

bool recipe_read_options(const struct buffer *recipe, struct graph_options *options)
{
	struct recipe_head head;

	if (!read_head(recipe, &head))
		return false;
	options->features = head.features;
	options->uses_rules = head.uses_rules;
	return true;
}

static const struct variant *read_base(struct variants *variants, const struct workshop *workshop,
				       const struct buffer *recipe)
{
	struct rewrites rewrites = { 0 };
	const struct variant *base = NULL;

	if (!size_of_rewrites(recipe) ||
	    synthesis_parse(variants->synthesis, buffer_text(recipe) + strlen(REWRITES_MARK),
			    &rewrites))
		base = variants_rewrite(variants, workshop, &rewrites);
	vec_free(&rewrites);
	return base;
}

/* Moves `start` past the moves. */
static const struct variant *read_shape(struct variants *variants, const struct workshop *workshop,
					const struct variant *variant,
					const struct recipe_head *head, const struct buffer *recipe,
					size_t *start)
{
	struct reshaping move;

	if (head->format == RECIPE_FORMAT)
		return variants_get(variants, workshop, variant, head->pipelined_region, head->cut);
	for (u32 i = 0; i < head->cut && variant; i++, *start += sizeof(move)) {
		if (recipe->size - *start < sizeof(move))
			return NULL;
		memcpy(&move, recipe->bytes + *start, sizeof(move));
		variant = variants_reshape(variants, workshop, variant, move);
	}
	return variant;
}

struct trial *recipe_follow(struct variants *variants, const struct workshop *workshop,
			    const struct buffer *recipe, u32 placement)
{
	struct recipe_head head;
	size_t start = size_of_rewrites(recipe) + sizeof(head);
	const struct variant *base =
		read_head(recipe, &head) ? read_base(variants, workshop, recipe) : NULL;
	const struct variant *variant =
		base ? read_shape(variants, workshop, base, &head, recipe, &start) : NULL;
	struct candidate *candidate =
		variant ? candidate_decode(variant->graph, &(struct buffer){ recipe->bytes + start,
									     recipe->size - start })
			: NULL;

	return candidate ? trial_make(workshop, variant, candidate, placement) : NULL;
}
