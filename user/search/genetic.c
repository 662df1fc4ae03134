// SPDX-License-Identifier: GPL-2.0-or-later
/* A genetic algorithm. Parents are measured again with their children, so that luck wears off. */
#include <math.h>

#include "search/strategy.h"

#define PARENTS 8
#define POPULATION 32
#define OFFERS 100
#define CROSSOVER_SHARE 0.5

struct individual {
	void *genes;
	double ratio; /* to the best that is known */
	bool is_measured;
};

static int by_fitness(const void *a, const void *b)
{
	return COMPARE(((const struct individual *)a)->ratio,
		       ((const struct individual *)b)->ratio);
}

/* The fitter of two. */
static const void *choose_parent(struct problem *problem, const struct individual *parents,
				 size_t count)
{
	size_t first = random_below(problem->random, count),
	       second = random_below(problem->random, count);

	return parents[MIN(first, second)].genes;
}

static void *make_child(struct problem *problem, const struct individual *parents, size_t count)
{
	const void *mother = choose_parent(problem, parents, count);
	void *crossed = NULL, *child;

	if (random_fraction(problem->random) < CROSSOVER_SHARE)
		crossed = problem->ops->cross(problem, mother,
					      choose_parent(problem, parents, count));
	child = problem->ops->mutate(problem, crossed ?: mother);
	if (!child)
		return crossed;
	problem->ops->release(problem, crossed);
	return child;
}

/* Measures everyone, and keeps the parents of the next generation. */
static int select_parents(struct problem *problem, struct individual *population, size_t *count)
{
	double ratios[POPULATION] = { 0 };
	void *genes[POPULATION];
	int err;

	for (size_t i = 0; i < *count; i++)
		genes[i] = population[i].genes;
	err = problem->ops->compare(problem, problem->ops->best(problem), genes, *count, 1, ratios);
	for (struct individual *one = population; one < population + *count; one++) {
		double ratio = ratios[one - population];

		if (!one->is_measured || isfinite(ratio))
			one->ratio = one->is_measured ? (one->ratio + ratio) / 2 : ratio;
		one->is_measured = isfinite(one->ratio);
	}
	qsort(population, *count, sizeof(*population), by_fitness);
	for (; *count > PARENTS; --*count)
		problem->ops->release(problem, population[*count - 1].genes);
	return err;
}

static int evolve(struct problem *problem)
{
	const struct problem_ops *ops = problem->ops;
	struct individual population[POPULATION] = { { ops->copy(problem, ops->best(problem)) } };
	void *founders[PARENTS];
	size_t count =
		1 + strategy_breed(problem, ops->draw, population[0].genes, founders, PARENTS - 1);
	double next_offer = 0, progress = 0, ratio;
	int err = 0;

	for (size_t i = 1; i < count; i++)
		population[i].genes = founders[i - 1];
	while (!err && progress < 1) {
		size_t parents = count;

		for (size_t attempt = 0; attempt < 4 * POPULATION && count < POPULATION;
		     attempt++) {
			population[count] =
				(struct individual){ make_child(problem, population, parents) };
			count += population[count].genes != NULL;
		}
		err = select_parents(problem, population, &count);
		progress = ops->progress(problem);
		if (err || (progress < next_offer && progress < 1))
			continue;
		next_offer = progress + 1.0 / OFFERS;
		err = ops->offer(problem, population[0].genes, &ratio);
	}
	for (size_t i = 0; i < count; i++)
		ops->release(problem, population[i].genes);
	return err;
}

const struct strategy strategy_genetic = { "genetic", evolve };
