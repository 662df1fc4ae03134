// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Monte Carlo tree search over the decision tree. A node is a prefix, and its playout finishes in
 * the order of its parent's. No budget reaches the depth of a real block, so the root moves down a
 * level at a time, to the child with the best playout below it, in several sweeps.
 */
#include <math.h>

#include "search/strategy.h"

#define CHOICES 6
#define SWEEPS 8
#define MOST_EXPANSIONS_PER_LEVEL 64
#define PLAYOUT_REPEATS 2
/* Costs are ratios, and those of neighbours differ by about this much. */
#define EXPLORATION 0.005

struct node {
	void *playout;
	double cost, least_cost; /* of that playout, and of any below; over the sweep's first */
	u32 visits;
	size_t child_count; /* 0 until it is expanded */
	struct node *children[CHOICES];
};

static struct node *new_node(void *playout, double cost)
{
	return xmemdup(&(struct node){ playout, cost, cost, 1 }, sizeof(struct node));
}

static void free_tree(struct problem *problem, struct node *node)
{
	if (!node)
		return;
	for (size_t i = 0; i < node->child_count; i++)
		free_tree(problem, node->children[i]);
	problem->ops->release(problem, node->playout);
	free(node);
}

/* The first child keeps the playout's own next decision. */
static int expand(struct problem *problem, struct node *node, size_t depth)
{
	void *others[CHOICES];
	double ratios[CHOICES] = { 0 };
	size_t count = 0;
	int err = 0;

	for (size_t choice = 0; choice < CHOICES - 1; choice++)
		count += (others[count] = problem->ops->decide(problem, node->playout, depth,
							       choice)) != NULL;
	if (count)
		err = problem->ops->compare(problem, node->playout, others, count, PLAYOUT_REPEATS,
					    ratios);
	node->children[node->child_count++] =
		new_node(problem->ops->copy(problem, node->playout), node->cost);
	for (size_t i = 0; i < count; i++)
		node->children[node->child_count++] = new_node(others[i], node->cost * ratios[i]);
	return err;
}

static struct node **most_promising(struct node *node, double exploration)
{
	struct node **best = node->children;
	double lowest = INFINITY;

	for (struct node **child = node->children; child < node->children + node->child_count;
	     child++) {
		double bound = (*child)->least_cost -
			       exploration * sqrt(log(node->visits) / (*child)->visits);

		if (bound < lowest) {
			lowest = bound;
			best = child;
		}
	}
	return best;
}

static int visit(struct problem *problem, struct node *node, size_t depth)
{
	int err = 0;

	node->visits++;
	if (node->child_count)
		err = visit(problem, *most_promising(node, EXPLORATION), depth + 1);
	else if (depth < problem->decisions)
		err = expand(problem, node, depth);
	for (size_t i = 0; i < node->child_count; i++)
		node->least_cost = fmin(node->least_cost, node->children[i]->least_cost);
	return err;
}

static int sweep(struct problem *problem, double from, double until)
{
	const struct problem_ops *ops = problem->ops;
	struct node *root = new_node(ops->copy(problem, ops->best(problem)), 1);
	double ratio;
	int err = 0;

	for (size_t depth = 0; depth < problem->decisions && !err && ops->progress(problem) < 1;
	     depth++) {
		double level_end =
			from + (until - from) * (double)(depth + 1) / (double)problem->decisions;
		struct node *parent = root, **child;
		int expansions = 0;

		do
			err = visit(problem, root, depth);
		while (!err && ++expansions < MOST_EXPANSIONS_PER_LEVEL &&
		       ops->progress(problem) < level_end);
		child = most_promising(parent, 0);
		root = *child;
		*child = NULL;
		free_tree(problem, parent);
	}
	err = err ?: ops->offer(problem, root->playout, &ratio);
	free_tree(problem, root);
	return err;
}

static int search_tree(struct problem *problem)
{
	double progress;
	int err = 0;

	while (!err && (progress = problem->ops->progress(problem)) < 1)
		err = sweep(problem, progress, fmin(progress + 1.0 / SWEEPS, 1));
	return err;
}

const struct strategy strategy_mcts = { "mcts", search_tree };
