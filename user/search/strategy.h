/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Strategies that search by measuring, and what they need to know of the thing searched. */
#ifndef ORDO_SEARCH_STRATEGY_H
#define ORDO_SEARCH_STRATEGY_H

#include "base/random.h"

#define COMPARED_MAX 64

struct problem;

/* Candidates are opaque. Each operation that makes one may return NULL, having found nothing. */
struct problem_ops {
	void *(*copy)(struct problem *problem, const void *candidate);
	void (*release)(struct problem *problem, void *candidate); /* accepts NULL */
	void *(*mutate)(struct problem *problem, const void *parent);
	void *(*cross)(struct problem *problem, const void *mother, const void *father);
	/* As unrelated to `near` as the problem allows. */
	void *(*draw)(struct problem *problem, const void *near);
	/* Keeps `depth` decisions, and makes the next in another way. Only tree search needs it. */
	void *(*decide)(struct problem *problem, const void *base, size_t depth, size_t choice);
	/*
	 * Measures up to COMPARED_MAX candidates, interleaved with the reference, `repeats` times.
	 * Each gets its cost over the reference's; infinity if it is wrong, or no sample could be
	 * trusted.
	 */
	int (*compare)(struct problem *problem, const void *reference, void *const *candidates,
		       size_t count, u32 repeats, double *ratios);
	/* Puts a candidate forward as the best so far. Returns its ratio to the best that is known.
	 */
	int (*offer)(struct problem *problem, const void *candidate, double *ratio);
	/* The best that was offered, or else the starting point. */
	const void *(*best)(struct problem *problem);
	/* The share of the budget that is used; at 1, a strategy returns. */
	double (*progress)(struct problem *problem);
};

/* The first member of a problem's own state. */
struct problem {
	const struct problem_ops *ops;
	struct random *random;
	size_t decisions;   /* that make up a candidate */
	double from, until; /* the part of a longer search that this one is, from 0 to 1 */
	u32 depth;	    /* further samples for a second look, as steps get smaller */
	double roughness;   /* how many times the usual loss a step may be allowed; 0 is once */
};

struct strategy {
	const char *name;
	int (*run)(struct problem *problem);
};

extern const struct strategy strategy_anneal, strategy_genetic, strategy_mcts, strategy_random;

#define STRATEGY_NAMES "anneal|genetic|mcts|random"
/* NULL gives the default, and an unknown name NULL. */
const struct strategy *strategy_find(const char *name);

/* For problems whose progress is the clock's. A stop uses it all up. */
double strategy_time_used(double started, double deadline);

/* For strategies. Fills `candidates` with up to `count` results of `make`; returns how many. */
size_t strategy_breed(struct problem *problem, void *(*make)(struct problem *, const void *),
		      const void *parent, void **candidates, size_t count);
/*
 * Measures candidates once, and the best again, since it is also the luckiest. That one comes back
 * with its second ratio if both are below `limit`; otherwise NULL does. All others are released.
 */
int strategy_pick(struct problem *problem, const void *reference, void **candidates, size_t count,
		  double limit, void **picked, double *ratio);

#endif
