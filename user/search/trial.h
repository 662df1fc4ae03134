/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A candidate of the value graph as a version, and the problem of finding a faster one. */
#ifndef ORDO_SEARCH_TRIAL_H
#define ORDO_SEARCH_TRIAL_H

#include "opt/lowering.h"
#include "opt/mutation.h"
#include "opt/reshape.h"
#include "search/strategy.h"
#include "search/study.h"
#include "synth/rewrite.h"
#include "verify/lemmas.h"

/* A graph that candidates are made of: the input's with any rewrites, and then with a loop
 * pipelined or with another shape.
 */
struct variant {
	struct graph *graph;
	u32 pipelined_region, cut;    /* the first is 0 for the input's */
	double *shares;		      /* of the time, by region */
	double *work_weights;	      /* by region, so that the first candidate's work comes to 1 */
	struct rewrites rewrites;     /* that were made in the input's graph before all else */
	const struct variant *parent; /* that `move` has made it of, or NULL */
	struct reshaping move;
};

u32 variant_hottest_region(const struct variant *variant);

struct trial {
	struct candidate *candidate;
	struct version version; /* it borrows the input function */
	double work;		/* a static guess at its cost */
};

/* What all of a search's trials share. */
struct workshop {
	struct study *study;
	struct lowering *lowering;
	bool orders, pads;
	u64 measured;
	struct lemmas *lemmas; /* the checker's */
};

/* Takes over the candidate. NULL if it cannot be lowered, or is too long to run. */
struct trial *trial_make(const struct workshop *workshop, const struct variant *variant,
			 struct candidate *candidate, u32 placement);
struct trial *trial_copy(const struct trial *trial);
/* Accepts NULL. */
void trial_free(struct trial *trial);
/* By the checker. If not, it appends why. */
bool trial_is_proved(const struct workshop *workshop, const struct trial *trial,
		     struct buffer *why);
/* For choosing a graph, all of whose incumbents will need such a proof. */
bool trial_is_soon_proved(const struct workshop *workshop, const struct trial *trial);

/* Anneals by the static guess alone, which takes no samples. */
void trial_polish(const struct workshop *workshop, const struct variant *variant,
		  struct trial **trial, double deadline);

/* The same, but it takes only what saves work, and stops once little does. */
void trial_descend(const struct workshop *workshop, const struct variant *variant,
		   struct trial **trial, double deadline);

struct trial_search {
	const struct strategy *strategy;
	double deadline;
	double from, until; /* the part of the whole search's progress that it covers */
	/* Is told of each better trial, and may end the search with an error. */
	int (*improved)(void *context, const struct trial *trial);
	void *context;
};

/* Replaces the trial with the fastest that the strategy finds from it. */
int trial_improve(struct workshop *workshop, const struct variant *variant, struct trial **trial,
		  const struct trial_search *options);

#endif
