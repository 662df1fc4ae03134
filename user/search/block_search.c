// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/block_search.h"

#include <math.h>

#include "base/process.h"
#include "sched/flow.h"
#include "opt/moves.h"
#include "search/paired.h"
#include "target/target.h"

#define PLACEMENT_MOVE_SHARE 0.01
#define OPENING_SHARE 0.04
#define OPENING_BATCH 12

struct candidate {
	struct arrangement arrangement;
	struct version version; /* it borrows the search's function */
};

struct search {
	struct problem problem;
	struct incumbent *incumbent;
	const struct block_search_options *options;
	struct function
		*function; /* the incumbent's, into which a candidate's block is put for a moment */
	u32 block;
	struct mover mover;
	struct candidate *best;
	double started;
};

static struct search *search_of(struct problem *problem)
{
	return (struct search *)problem;
}

/* Returns the function with the candidate's block in it, which lasts until the next call. */
static const struct function *function_with(struct search *search,
					    const struct candidate *candidate)
{
	search->function->blocks.at[search->block] = candidate->arrangement.block;
	return search->function;
}

static struct candidate *finish(struct search *search, bool is_made,
				const struct arrangement *arrangement,
				const struct candidate *parent)
{
	struct candidate *candidate;

	if (!is_made)
		return NULL;
	candidate =
		xmemdup(&(struct candidate){ *arrangement, parent->version }, sizeof(*candidate));
	candidate->version.code = (struct code){ 0 };
	isa.layout(function_with(search, candidate), &candidate->version.code);
	return candidate;
}

static void *copy(struct problem *problem, const void *original)
{
	const struct candidate *from = original;
	struct arrangement to;

	arrangement_copy(search_of(problem)->mover.constraints, &to, &from->arrangement);
	return finish(search_of(problem), true, &to, from);
}

static void release(struct problem *problem, void *released)
{
	struct candidate *candidate = released;

	if (!candidate)
		return;
	arrangement_free(&candidate->arrangement);
	code_free(&candidate->version.code);
	free(candidate);
}

static void *mutate(struct problem *problem, const void *parent)
{
	struct search *search = search_of(problem);
	const struct study *study = search->incumbent->study;
	const struct candidate *from = parent;
	struct candidate *moved;
	struct arrangement to;

	if (random_fraction(problem->random) >= PLACEMENT_MOVE_SHARE)
		return finish(search, move_randomly(search->mover, &from->arrangement, &to), &to,
			      from);
	/* Only where the baseline was tried too, so that no gain from placement passes for order's.
	 */
	moved = copy(problem, parent);
	moved->version.placement =
		study->baseline.at[random_below(problem->random, study->baseline.count)].placement;
	return moved;
}

static void *cross(struct problem *problem, const void *mother, const void *father)
{
	const struct candidate *from = mother, *other = father;
	struct search *search = search_of(problem);
	struct arrangement to;

	return finish(search,
		      move_towards(search->mover, &from->arrangement, &other->arrangement, &to),
		      &to, from);
}

static void *draw(struct problem *problem, const void *near)
{
	struct search *search = search_of(problem);
	const struct candidate *from = near;
	struct arrangement to;

	return finish(search, move_anywhere(search->mover, &from->arrangement, &to), &to, from);
}

static void *list_schedule(struct problem *problem, const void *near)
{
	struct search *search = search_of(problem);
	const struct candidate *from = near;
	struct arrangement to;

	return finish(search, move_to_list_schedule(search->mover, &from->arrangement, &to), &to,
		      from);
}

static void *decide(struct problem *problem, const void *base, size_t depth, size_t choice)
{
	struct search *search = search_of(problem);
	const struct candidate *from = base;
	struct arrangement to;

	return finish(search, move_decide(search->mover, &from->arrangement, depth, choice, &to),
		      &to, from);
}

static int compare(struct problem *problem, const void *reference, void *const *candidates,
		   size_t count, u32 repeats, double *ratios)
{
	struct search *search = search_of(problem);
	const struct study *study = search->incumbent->study;
	const struct version *versions[COMPARED_MAX] = { 0 };
	const struct candidate *failed;
	struct failure failure;
	int err;

	for (size_t i = 0; i < count; i++)
		versions[i] = &((const struct candidate *)candidates[i])->version;
	err = paired_compare(study->sampler, &((const struct candidate *)reference)->version,
			     versions, count, repeats, ratios, &failure);
	/* A second look at one candidate is no new schedule. */
	for (size_t i = 0; i < count && (count > 1 || repeats == 1); i++)
		search->incumbent->measured += isfinite(ratios[i]);
	if (!err)
		return 0;
	failed = failure.index < count ? candidates[failure.index] : reference;
	function_with(search, failed);
	return study_report_failure(study, err, &failure, "a candidate", &failed->version);
}

static int offer(struct problem *problem, const void *offered, double *ratio)
{
	struct search *search = search_of(problem);
	const struct candidate *candidate = offered;
	int err = incumbent_challenge(search->incumbent, function_with(search, candidate),
				      candidate->version.placement, ratio);

	if (!err && *ratio < 1) {
		release(problem, search->best);
		search->best = copy(problem, candidate);
	}
	return err;
}

static const void *best(struct problem *problem)
{
	return search_of(problem)->best;
}

static double progress(struct problem *problem)
{
	const struct search *search = search_of(problem);

	return strategy_time_used(search->started, search->options->deadline);
}

static const struct problem_ops ops = { copy,	release, mutate, cross, draw,
					decide, compare, offer,	 best,	progress };

static int try_openings(struct search *search, void **openings, size_t count)
{
	void *picked;
	double ratio;
	int err =
		strategy_pick(&search->problem, search->best, openings, count, 1, &picked, &ratio);

	if (picked)
		err = offer(&search->problem, picked, &ratio);
	release(&search->problem, picked);
	return err;
}

/* Other compilations may have other blocks; then only their hottest can be matched. */
static const struct block *counterpart(const struct search *search, const struct function *model)
{
	bool is_alike = model->blocks.count == search->incumbent->study->space->input->blocks.count;

	return &model->blocks
			.at[is_alike ? search->options->block : flow_hottest_block(model, NULL)];
}

/* Every strategy starts from the best of the input, LLVM's other orders and list schedules. */
static int open_game(struct search *search)
{
	void *openings[COMPARED_MAX], *input = copy(&search->problem, search->best);
	struct arrangement to;
	size_t count = 0;
	int err;

	for (size_t i = 0; i < search->options->model_count; i++) {
		bool is_made =
			move_to_imitate(search->mover, &search->best->arrangement,
					counterpart(search, search->options->models[i]), &to);

		count += (openings[count] = finish(search, is_made, &to, search->best)) != NULL;
	}
	err = try_openings(search, openings, count);
	while (!err && progress(&search->problem) < OPENING_SHARE) {
		const void *near = random_below(search->problem.random, 2) ? input : search->best;

		count = strategy_breed(&search->problem, list_schedule, near, openings,
				       OPENING_BATCH);
		err = try_openings(search, openings, count);
	}
	release(&search->problem, input);
	return err;
}

int block_search(struct incumbent *incumbent, const struct block_search_options *options)
{
	struct study *study = incumbent->study;
	struct function *function = function_clone(incumbent->version.function);
	u32 block = options->block;
	struct block own = function->blocks.at[block];
	struct constraints *constraints =
		constraints_create(&own, function->reserved, study->space->rules, options->renames);
	struct search search = { { &ops, &study->random, constraints->size, 0, 1 },
				 incumbent,
				 options,
				 function,
				 block,
				 { constraints, &study->random },
				 .started = seconds_now() };
	struct arrangement start;
	int err;

	constraints_start(constraints, &start);
	search.best =
		finish(&search, true, &start,
		       &(struct candidate){
			       .version = { function, .hot_block = incumbent->version.hot_block,
					    .placement = incumbent->version.placement } });
	err = options->is_opening ? open_game(&search) : 0;
	err = err ?: options->strategy->run(&search.problem);
	release(&search.problem, search.best);
	function->blocks.at[block] = own;
	function_free(function);
	constraints_free(constraints);
	return err;
}
