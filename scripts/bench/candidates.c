// SPDX-License-Identifier: GPL-2.0-or-later
/* The time to change, lower and assemble a candidate of an object's function `compute`. */
#include <stdio.h>

#include "object/elf.h"
#include "opt/mutation.h"
#include "sched/space.h"
#include "target/target.h"

#define CANDIDATES 20000

static u32 largest_region(const struct graph *graph)
{
	u32 largest = 0;

	for (u32 i = 0; i < graph->regions.count; i++)
		if (graph->regions.at[i].nodes.count > graph->regions.at[largest].nodes.count)
			largest = i;
	return largest;
}

static void time_candidates(const struct graph *graph)
{
	double *weights = xcalloc(graph->regions.count, sizeof(double)), started;
	struct mutator mutator = { &(struct random){ 1 }, weights, true };
	struct candidate *parent = candidate_create(graph);
	struct lowering *lowering = lowering_create();
	struct code code = { 0 };

	weights[largest_region(graph)] = 1;
	lowering_run(lowering, parent);
	started = seconds_now();
	for (int i = 0; i < CANDIDATES; i++) {
		struct candidate *mutant = candidate_copy(parent);

		mutate_at_random(&mutator, lowering, &mutant, 1);
		lowering_assemble(mutant, false, &code);
		candidate_free(mutant);
	}
	printf("{\"instructions\": %zu, \"seconds\": %g}\n", code.origins.count,
	       (seconds_now() - started) / CANDIDATES);
	code_free(&code);
	lowering_free(lowering);
	candidate_free(parent);
	free(weights);
}

int main(int argc, char **argv)
{
	struct graph_options options = { .uses_rules = true };
	struct buffer file = { 0 };
	struct function *function;
	struct object *object;
	struct space *space;
	struct graph *graph;
	const char *refusal;
	u32 symbol = 0;

	if (argc != 2 || buffer_read_file(&file, argv[1], SIZE_MAX) ||
	    elf_read(argv[1], &file, &object))
		return EXIT_FAILURE;
	while (symbol + 1 < object->symbols.count &&
	       !equals(object->symbols.at[symbol].name, "compute"))
		symbol++;
	if (isa.lift(object, symbol, TYPE_UNKNOWN, &function) ||
	    space_create(function, &(struct model_options){ 0 }, &space))
		return EXIT_FAILURE;
	graph = graph_lift(space->input, options, &refusal);
	if (graph)
		time_candidates(graph);
	else
		notice("%s", refusal);
	graph_free(graph);
	space_free(space);
	object_free(object);
	return graph ? EXIT_SUCCESS : EXIT_FAILURE;
}
