// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/strategy.h"

#include <math.h>

#include "base/process.h"

#define ATTEMPTS_PER_CANDIDATE 8
#define SECOND_LOOK_REPEATS 2
#define RANDOM_BATCH 16

const struct strategy *strategy_find(const char *name)
{
	static const struct strategy *const strategies[] = { &strategy_anneal, &strategy_genetic,
							     &strategy_mcts, &strategy_random };

	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++)
		if (!name || equals(name, strategies[i]->name))
			return strategies[i];
	return NULL;
}

double strategy_time_used(double started, double deadline)
{
	double now = seconds_now();

	return stop_requested() || now >= deadline ? 1 : (now - started) / (deadline - started);
}

size_t strategy_breed(struct problem *problem, void *(*make)(struct problem *, const void *),
		      const void *parent, void **candidates, size_t count)
{
	size_t made = 0;

	for (size_t attempts = ATTEMPTS_PER_CANDIDATE * count;
	     made < count && attempts-- && problem->ops->progress(problem) < 1;)
		made += (candidates[made] = make(problem, parent)) != NULL;
	return made;
}

int strategy_pick(struct problem *problem, const void *reference, void **candidates, size_t count,
		  double limit, void **picked, double *ratio)
{
	const struct problem_ops *ops = problem->ops;
	double ratios[COMPARED_MAX] = { 0 };
	size_t best = 0;
	int err;

	*picked = NULL;
	*ratio = INFINITY;
	if (!count)
		return 0;
	err = ops->compare(problem, reference, candidates, count, 1, ratios);

	for (size_t i = 1; i < count; i++)
		best = ratios[i] < ratios[best] ? i : best;
	if (!err && ratios[best] < limit)
		err = ops->compare(problem, reference, &candidates[best], 1,
				   SECOND_LOOK_REPEATS + problem->depth, ratio);
	*picked = !err && *ratio < limit ? candidates[best] : NULL;
	for (size_t i = 0; i < count; i++)
		if (candidates[i] != *picked)
			ops->release(problem, candidates[i]);
	return err;
}

/* The control: a strategy is worth its name only if it beats this one. */
static int search_randomly(struct problem *problem)
{
	const struct problem_ops *ops = problem->ops;
	int err = 0;

	while (!err && ops->progress(problem) < 1) {
		void *drawn[RANDOM_BATCH], *picked;
		size_t count =
			strategy_breed(problem, ops->draw, ops->best(problem), drawn, RANDOM_BATCH);
		double ratio;

		err = strategy_pick(problem, ops->best(problem), drawn, count, 1, &picked, &ratio);
		if (picked)
			err = ops->offer(problem, picked, &ratio);
		ops->release(problem, picked);
	}
	return err;
}

const struct strategy strategy_random = { "random", search_randomly };
