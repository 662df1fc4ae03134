// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/wander.h"

#include "opt/mutation.h"

#define EMPTY_REGION_WEIGHT 2
#define LEAST_CHANGES 10
#define MOST_CHANGES 300
#define MOST_TRIED_REGIONS 40

/* The first loop that can be pipelined from a random region on, or NULL. */
static struct graph *pipeline_any(const struct graph *graph, struct random *random)
{
	size_t count = graph->regions.count, first = random_below(random, count);
	struct graph *pipelined = NULL;

	for (size_t i = 0; i < count && !pipelined; i++) {
		u32 region = (first + i) % count;

		if (region)
			pipelined = graph_pipeline(
				graph, region,
				random_below(random, graph->regions.at[region].nodes.count + 1));
	}
	return pipelined;
}

/* The first move of a kind that applies, from a random one on. Or NULL. */
static struct graph *reshape_any(const struct graph *graph, enum reshape_kind kind,
				 struct random *random)
{
	size_t count = graph->regions.count, first = random_below(random, count);
	struct reshapings moves = { 0 };
	struct graph *reshaped = NULL;

	for (size_t i = 0; i < MIN(count, MOST_TRIED_REGIONS); i++)
		reshape_list(kind, (first + i) % count, random_below(random, count), &moves);
	first = random_below(random, moves.count);
	for (size_t i = 0; i < moves.count && !reshaped; i++)
		reshaped = graph_reshape(graph, moves.at[(first + i) % moves.count]);
	vec_free(&moves);
	return reshaped;
}

/* Fills `graphs`, each of which borrows the one before. Few kinds apply, so many are tried. */
static void reshape_at_random(const struct graph *graph, struct random *random,
			      struct wandering *wandering, struct graph **graphs)
{
	u32 wanted = 1 + random_below(random, MOST_WANDERING_MOVES);

	for (u32 i = 0; i < 2 * RESHAPE_KIND_COUNT && wandering->move_count < wanted; i++) {
		enum reshape_kind kind = random_below(random, RESHAPE_KIND_COUNT);
		bool is_common = kind == RESHAPE_LAYOUT || kind == RESHAPE_DUPLICATE ||
				 kind == RESHAPE_REPLICATE || kind == RESHAPE_ALIGN;
		struct graph *next = is_common && random_below(random, 2)
					     ? NULL
					     : reshape_any(graph, kind, random);

		if (!next)
			continue;
		graph = graphs[wandering->move_count] = next;
		wandering->moves[wandering->move_count++] = kind;
	}
}

static void draw(const struct graph *graph, struct random *random, struct code *code)
{
	double *weights = xcalloc(graph->regions.count, sizeof(double));
	struct candidate *candidate = candidate_create(graph);
	struct lowering *lowering = lowering_create();
	size_t nodes = 0;

	for (size_t i = 0; i < graph->regions.count; i++) {
		weights[i] = EMPTY_REGION_WEIGHT + (double)graph->regions.at[i].nodes.count;
		nodes += graph->regions.at[i].nodes.count;
	}
	mutate_at_random(&(struct mutator){ random, weights, true }, lowering, &candidate,
			 LEAST_CHANGES + random_below(random, MIN(nodes + 1, MOST_CHANGES)));
	lowering_assemble(candidate, false, code);
	lowering_free(lowering);
	candidate_free(candidate);
	free(weights);
}

struct wandering wander_through(const struct graph *graph, struct random *random, struct code *code)
{
	struct graph *graphs[MOST_WANDERING_MOVES] = { 0 };
	struct wandering wandering = { 0 };
	u64 way = random_below(random, 3);

	if (way == 1)
		graphs[0] = pipeline_any(graph, random);
	wandering.is_pipelined = graphs[0];
	if (way && !wandering.is_pipelined)
		reshape_at_random(graph, random, &wandering, graphs);
	draw(graphs[MAX(wandering.move_count, 1) - 1] ?: graph, random, code);
	for (size_t i = 0; i < MOST_WANDERING_MOVES; i++)
		graph_free(graphs[i]);
	return wandering;
}
