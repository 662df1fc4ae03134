// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Draws sequences from a first-order Markov chain that is fitted, again and again, to the fastest
 * ones so far: the cross-entropy method. A share of the steps ignores the chain, or it would soon
 * produce nothing but what it has seen.
 */
#include "search/markov.h"

#include <math.h>

#define BATCH 8
#define ELITE 6
#define FIRST_CURIOSITY 0.5
#define LAST_CURIOSITY 0.15
/* Comes before the first symbol and after the last. */
#define EDGE UINT8_MAX

struct entry {
	struct sequence sequence;
	double ratio; /* to the starting point */
};

struct chain {
	struct sequence_problem *problem;
	struct entry elite[ELITE + BATCH]; /* fastest first; its transitions are the model */
	size_t count;
};

/* What follows `last` somewhere in the elite, the faster counting for more; -1 if nothing does. */
static int follow(const struct chain *chain, u8 last)
{
	double total = 0;
	int next = -1;

	for (size_t rank = 0; rank < chain->count; rank++) {
		const struct sequence *sequence = &chain->elite[rank].sequence;
		double weight = 1 / (double)(rank + 1);

		for (size_t i = 0; i <= sequence->count; i++) {
			if ((i ? sequence->at[i - 1] : EDGE) != last)
				continue;
			total += weight;
			if (random_fraction(chain->problem->problem.random) * total < weight)
				next = i < sequence->count ? sequence->at[i] : EDGE;
		}
	}
	return next;
}

static struct sequence walk(const struct chain *chain, double curiosity)
{
	struct random *random = chain->problem->problem.random;
	struct sequence sequence = { 0 };
	u8 state = EDGE;

	while (sequence.count < SEQUENCE_MAX) {
		bool strays = random_fraction(random) < curiosity;
		int next = strays ? -1 : follow(chain, state);

		if (next == EDGE)
			break;
		if (next < 0)
			next = (int)random_below(random, chain->problem->symbols);
		sequence.at[sequence.count++] = next;
		/* The chain knows no way on from a new symbol, so that leaves the state as it was.
		 */
		if (!strays || follow(chain, next) >= 0)
			state = next;
	}
	return sequence;
}

static int by_ratio(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->ratio, b->ratio) ?: COMPARE(a->sequence.count, b->sequence.count);
}

static void learn(struct chain *chain, const struct sequence *sequence, double ratio)
{
	for (size_t i = 0; i < chain->count; i++)
		if (!memcmp(&chain->elite[i].sequence, sequence, 1 + sequence->count))
			return;
	if (isfinite(ratio))
		chain->elite[chain->count++] = (struct entry){ *sequence, ratio };
}

static int run_batch(struct chain *chain, const struct sequence *start, double curiosity)
{
	struct problem *problem = &chain->problem->problem;
	struct sequence drawn[BATCH];
	double ratios[BATCH], ratio;
	void *candidates[BATCH];
	int err;

	for (size_t i = 0; i < BATCH; i++) {
		drawn[i] = walk(chain, curiosity);
		candidates[i] = &drawn[i];
	}
	err = problem->ops->compare(problem, start, candidates, BATCH, 1, ratios);
	if (err)
		return err;
	for (size_t i = 0; i < BATCH; i++)
		learn(chain, &drawn[i], ratios[i]);
	qsort(chain->elite, chain->count, sizeof(chain->elite[0]), by_ratio);
	chain->count = MIN(chain->count, ELITE);
	return problem->ops->offer(problem, &chain->elite[0].sequence, &ratio);
}

static int search(struct problem *problem)
{
	struct sequence start = *(const struct sequence *)problem->ops->best(problem);
	struct chain chain = { (struct sequence_problem *)problem, { { start, 1 } }, 1 };
	double progress;
	int err = 0;

	while (!err && (progress = problem->ops->progress(problem)) < 1)
		err = run_batch(&chain, &start,
				FIRST_CURIOSITY + progress * (LAST_CURIOSITY - FIRST_CURIOSITY));
	return err;
}

const struct strategy strategy_markov = { "markov", search };
