// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/polish.h"

#include <math.h>

#define LOOP_WEIGHT 16
#define CHANGES 1000

double polish_work(const struct candidate *candidate, const double *weights)
{
	double work = 0;

	for (size_t i = 0; i < candidate->graph->regions.count; i++)
		work += weights[i] * candidate->plans[i]->work;
	return work + weights[0] * lowering_frame_work(candidate);
}

struct candidate *polish_mutant(const struct mutator *mutator, struct lowering *lowering,
				const struct candidate *parent, const double *weights,
				double tolerance)
{
	struct candidate *mutant = candidate_copy(parent);

	mutate_candidate(mutator, mutant);
	if (lowering_run(lowering, mutant) &&
	    polish_work(mutant, weights) <=
		    polish_work(parent, weights) -
			    tolerance * log(1 - random_fraction(mutator->random)))
		return mutant;
	candidate_free(mutant);
	return NULL;
}

void polish_graph(const struct graph *graph, struct code *code)
{
	size_t count = graph->regions.count;
	double *weights = xcalloc(2 * count, sizeof(double)), *shares = weights + count;
	struct mutator mutator = { &(struct random){ 1 }, shares };
	struct candidate *candidate = candidate_create(graph);
	struct lowering *lowering = lowering_create();

	for (size_t i = 0; i < count; i++) {
		const struct region *region = &graph->regions.at[i];

		weights[i] = pow(LOOP_WEIGHT, graph->function->blocks.at[region->block].loop_depth);
		shares[i] = weights[i] * (double)region->nodes.count;
	}
	lowering_run(lowering, candidate);
	for (int i = 0; i < CHANGES; i++) {
		struct candidate *mutant = polish_mutant(&mutator, lowering, candidate, weights, 0);

		if (mutant && polish_work(mutant, weights) < polish_work(candidate, weights))
			SWAP(mutant, candidate);
		candidate_free(mutant);
	}
	lowering_assemble(candidate, false, code);
	lowering_free(lowering);
	candidate_free(candidate);
	free(weights);
}
