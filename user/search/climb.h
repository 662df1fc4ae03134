/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search from one start. It runs in turns, each of which goes on from the best so far. */
#ifndef ORDO_SEARCH_CLIMB_H
#define ORDO_SEARCH_CLIMB_H

#include "search/graph_search.h"
#include "search/tune_options.h"

/* A challenge and a first step take about this many samples, so no search begins with fewer. */
#define SAMPLES_TO_BEGIN 16

/* It must stay where it is. */
struct climb {
	struct study *study;
	const struct tune_options *options;
	struct incumbent incumbent;
	struct graph_search graph;
	bool has_graph;
	struct buffer refusal; /* why it has none, if it needs one */
	double *shares;	       /* of the graph search's effort, by block */
	u32 turns;
};

/* Sets out from the study's baseline, or from where its resumed run had got to. */
void climb_begin(struct climb *climb, struct study *study, const struct tune_options *options,
		 double challenge_seconds);
int climb_run(struct climb *climb, double deadline);
/* Accepts all zeros. */
void climb_free(struct climb *climb);

/* A block's share of the time among the selected ones; all alike where none was seen to run. */
double climb_share_of(const struct climb *climb, u32 block);

#endif
