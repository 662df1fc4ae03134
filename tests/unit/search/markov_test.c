// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/markov.h"

#include <math.h>

#include "tests/unit/unit.h"

#define SYMBOLS 12
#define EVALUATIONS 2000
#define SEEDS 10

/* Only neighbours count: a sequence gains from each different step n, n + 1 that it makes. */
struct stairs {
	struct sequence_problem problem;
	struct sequence best;
	size_t evaluations;
};

static double cost_of(const struct sequence *sequence)
{
	u64 steps = 0;

	for (size_t i = 1; i < sequence->count; i++)
		if (sequence->at[i] == sequence->at[i - 1] + 1)
			steps |= BIT(sequence->at[i]);
	return SYMBOLS - __builtin_popcountll(steps);
}

static int compare(struct problem *problem, const void *reference, void *const *candidates,
		   size_t count, u32 repeats, double *ratios)
{
	for (size_t i = 0; i < count; i++) {
		const struct sequence *sequence = candidates[i];

		CHECK(sequence->count <= SEQUENCE_MAX);
		for (size_t j = 0; j < sequence->count; j++)
			CHECK(sequence->at[j] < SYMBOLS);
		ratios[i] = cost_of(sequence) / cost_of(reference);
	}
	((struct stairs *)problem)->evaluations += count;
	return 0;
}

static int offer(struct problem *problem, const void *candidate, double *ratio)
{
	struct stairs *stairs = (struct stairs *)problem;

	*ratio = cost_of(candidate) / cost_of(&stairs->best);
	if (*ratio < 1)
		stairs->best = *(const struct sequence *)candidate;
	return 0;
}

static const void *best(struct problem *problem)
{
	return &((struct stairs *)problem)->best;
}

static double progress(struct problem *problem)
{
	return (double)((struct stairs *)problem)->evaluations / EVALUATIONS;
}

static double best_by_chance(struct random *random)
{
	struct sequence sequence = { SEQUENCE_MAX };
	double lowest = INFINITY;

	for (int i = 0; i < EVALUATIONS; i++) {
		for (size_t j = 0; j < sequence.count; j++)
			sequence.at[j] = random_below(random, SYMBOLS);
		lowest = fmin(lowest, cost_of(&sequence));
	}
	return lowest;
}

TEST(markov_learns_which_symbol_follows_which)
{
	static const struct problem_ops ops = {
		.compare = compare, .offer = offer, .best = best, .progress = progress
	};
	double learnt = 0, guessed = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct random random = { seed };
		struct stairs stairs = { { { &ops, &random }, SYMBOLS }, { 1 } };

		CHECK(strategy_markov.run(&stairs.problem.problem) == 0);
		learnt += cost_of(&stairs.best);
		guessed += best_by_chance(&random);
	}
	CHECK(learnt < guessed);
}
