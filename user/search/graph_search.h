/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The search over order, forms and allocation together. Several starts are annealed in turn, and
 * the slower half drops out after each round.
 */
#ifndef ORDO_SEARCH_GRAPH_SEARCH_H
#define ORDO_SEARCH_GRAPH_SEARCH_H

#include "search/incumbent.h"
#include "search/shape_choice.h"

struct graph_search_options {
	const struct strategy *strategy;
	feature_set features;
	bool orders, pipelines, uses_rules, pads;
	const double *shares; /* by block; they add up to 1 */
	bool synthesises, loops, branches;
};

struct graph_search {
	struct incumbent *incumbent;
	struct graph_search_options options;
	struct workshop workshop;
	struct variants variants;
	struct trial *resumed;		 /* or NULL */
	struct trial *unpipelined;	 /* the best such, for what pipelining gave */
	const struct variant *rewritten; /* by the synthesised rules that measure best, or NULL */
	struct trial *unrewritten;	 /* the best without any, for what they gave */
	struct shape_choice shapes[2];	 /* without those rules, and with them */
	struct trial *unshaped; /* the best with the input's loops and branches, likewise */
	double next_challenge;
	bool has_warned;
};

/*
 * Lifts the graph, and proves its first candidate. If that cannot be done, it says why in
 * `refusal`. With a recipe, the incumbent becomes the version that it describes.
 */
bool graph_search_begin(struct graph_search *search, struct incumbent *incumbent,
			const struct graph_search_options *options, const struct buffer *recipe,
			u32 placement, struct buffer *refusal);
int graph_search_run(struct graph_search *search, double deadline);
/* Accepts all zeros. */
void graph_search_free(struct graph_search *search);

#endif
