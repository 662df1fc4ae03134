// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/climb.h"

#include <math.h>

#include "base/process.h"
#include "target/target.h"
#include "search/block_search.h"
#include "search/checkpoint.h"

#define LEAST_SHARE 0.01
#define TURNS 2

double climb_share_of(const struct climb *climb, u32 block)
{
	const struct space *space = climb->study->space;
	double total = 0;

	vec_for_each(selected, &space->selected)
		total += climb->options->shares[selected->index];
	return total ? climb->options->shares[block] / total : 1 / (double)space->selected.count;
}

static int search_blocks(struct climb *climb, double deadline)
{
	const struct tune_options *options = climb->options;
	const struct space *space = climb->study->space;
	struct block_search_options turn = { .strategy = options->strategy ?: strategy_find(NULL),
					     .renames = options->renames && !space->input->pinned,
					     .models = options->models,
					     .model_count = options->model_count };
	size_t turns = space->selected.count > 1 ? TURNS : 1;
	double share_left = (double)turns;
	int err = 0;

	for (size_t i = 0; i < turns * space->selected.count && !err; i++) {
		double share, now = seconds_now();

		turn.block = space->selected.at[i % space->selected.count].index;
		share = climb_share_of(climb, turn.block);
		turn.deadline = now + (deadline - now) * fmin(share / share_left, 1);
		turn.is_opening = !climb->turns && i < space->selected.count;
		share_left -= share;
		if (share >= fmin(LEAST_SHARE, 1 / (double)space->selected.count) &&
		    study_samples_until(climb->study, deadline) >= SAMPLES_TO_BEGIN)
			err = block_search(&climb->incumbent, &turn);
	}
	return err;
}

/* The graph search is resumed from the incumbent, as after a pause. */
static int search_graph(struct climb *climb, double deadline)
{
	const struct version *best = &climb->incumbent.version;
	struct graph_search *graph = &climb->graph;

	if (climb->turns) {
		trial_free(graph->resumed);
		graph->resumed = recipe_follow(&graph->variants, &graph->workshop, &best->recipe,
					       best->placement);
	}
	return graph_search_run(graph, deadline);
}

int climb_run(struct climb *climb, double deadline)
{
	int err = 0;

	if (study_samples_until(climb->study, deadline) < SAMPLES_TO_BEGIN)
		return 0;
	if (climb->has_graph)
		err = search_graph(climb, deadline);
	else if (climb->options->orders)
		err = search_blocks(climb, deadline);
	climb->turns++;
	return err;
}

/* Where the graph is not to be had, orders are still searched. */
static void lift_graph(struct climb *climb, const struct checkpoint_record *checkpoint)
{
	const struct tune_options *options = climb->options;
	const struct space *space = climb->study->space;
	struct buffer recipe = checkpoint_recipe(checkpoint);
	double total = 0;

	climb->shares = xcalloc(space->input->blocks.count, sizeof(double));
	for (size_t i = 0; i < space->input->blocks.count && !options->keeps_to_selection; i++)
		total += climb->shares[i] = options->shares[i];
	vec_for_each(selected, &space->selected)
		if (!total)
			climb->shares[selected->index] = climb_share_of(climb, selected->index);
	if ((tune_changes_instructions(options) && !stop_requested()) || recipe.size)
		climb->has_graph = graph_search_begin(
			&climb->graph, &climb->incumbent,
			&(struct graph_search_options){
				options->strategy ?: strategy_find(NULL), options->features,
				options->orders, options->pipelines, options->peepholes,
				options->pads, climb->shares, options->synthesises, options->loops,
				options->branches },
			&recipe, checkpoint->placement % CACHE_LINE, &climb->refusal);
	buffer_free(&recipe);
}

void climb_begin(struct climb *climb, struct study *study, const struct tune_options *options,
		 double challenge_seconds)
{
	const struct run *previous = study->previous;
	struct checkpoint_record start = { .placement = study_baseline(study)->placement };
	const struct checkpoint_record *checkpoint =
		previous && run_has(previous, RECORD_CHECKPOINT) ? &previous->checkpoint : &start;

	*climb = (struct climb){ study, options,
				 incumbent_make(study, checkpoint_arrange(study, checkpoint),
						challenge_seconds) };
	lift_graph(climb, checkpoint);
}

void climb_free(struct climb *climb)
{
	incumbent_free(&climb->incumbent);
	graph_search_free(&climb->graph);
	buffer_free(&climb->refusal);
	free(climb->shares);
}
