// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/wander.h"

#include "opt/mutation.h"

#define EMPTY_REGION_WEIGHT 2
#define LEAST_CHANGES 10
#define MOST_CHANGES 300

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

bool wander_through(const struct graph *graph, struct random *random, struct code *code)
{
	struct graph *pipelined = random_below(random, 2) ? pipeline_any(graph, random) : NULL;
	bool is_pipelined = pipelined;

	draw(pipelined ?: graph, random, code);
	graph_free(pipelined);
	return is_pipelined;
}
