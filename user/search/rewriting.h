/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The turns of a tuning that change the instructions: peephole rules and software pipelining. */
#ifndef ORDO_SEARCH_REWRITING_H
#define ORDO_SEARCH_REWRITING_H

#include "search/block_search.h"
#include "search/lineage.h"

struct rule_tally {
	u64 matched;  /* the most places that it fitted at one time */
	double ratio; /* of costs, over all its applications that were kept */
};

/* Set the first three, and leave the rest zero. */
struct rewriting {
	struct incumbent *incumbent;
	struct lineage *lineage;
	bool pads;		      /* no-ops hold the layout still */
	VEC(struct rule_tally) rules; /* and pipelining last */
};

/* Both work on `turn->block` of the input until `turn->deadline`. */
int rewriting_try_peepholes(struct rewriting *rewriting, const struct block_search_options *turn);
int rewriting_try_pipelines(struct rewriting *rewriting, const struct block_search_options *turn);

/* Adds the rules and the contributions to a winner's verdict, which has its gain. */
void rewriting_report(struct rewriting *rewriting, const struct version *winner,
		      struct verdict_record *verdict);
void rewriting_free(struct rewriting *rewriting);

#endif
