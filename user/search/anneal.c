// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Most moves change nothing that can be measured, and gains come from drifting across such plains.
 * So a move is taken unless it is worse by more than a tolerance, which falls as time runs out.
 */
#include <math.h>

#include "search/strategy.h"

#define BROOD 4
#define FIRST_TOLERANCE 0.0015
#define LAST_TOLERANCE 0.0002
#define LAST_DEPTH 2.0
#define OFFERS 100
/* A walk that is this much behind the best goes back to it. */
#define LOST 1.03

static int step(struct problem *problem, void **current, double progress)
{
	double tolerance = FIRST_TOLERANCE * pow(LAST_TOLERANCE / FIRST_TOLERANCE, progress), ratio;
	double limit = 1 - fmax(problem->roughness, 1) * tolerance *
				   log(1 - random_fraction(problem->random));
	void *brood[BROOD], *picked;
	size_t count = strategy_breed(problem, problem->ops->mutate, *current, brood, BROOD);
	int err;

	problem->depth = (u32)(progress * LAST_DEPTH);
	err = strategy_pick(problem, *current, brood, count, limit, &picked, &ratio);

	if (picked) {
		problem->ops->release(problem, *current);
		*current = picked;
	}
	return err;
}

static int anneal(struct problem *problem)
{
	const struct problem_ops *ops = problem->ops;
	void *current = ops->copy(problem, ops->best(problem));
	double progress, ratio = 1;
	int err = 0;

	while (!err && (progress = ops->progress(problem)) < 1) {
		double next_offer = fmin(progress + 1.0 / OFFERS, 1);

		while (!err && ops->progress(problem) < next_offer)
			err = step(problem, &current,
				   problem->from + progress * (problem->until - problem->from));
		err = err ?: ops->offer(problem, current, &ratio);
		if (ratio > LOST && isfinite(ratio)) {
			ops->release(problem, current);
			current = ops->copy(problem, ops->best(problem));
		}
	}
	ops->release(problem, current);
	return err;
}

const struct strategy strategy_anneal = { "anneal", anneal };
