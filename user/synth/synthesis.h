/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding proved rewrites for a graph, the likeliest first, and in as many sittings as it takes. */
#ifndef ORDO_SYNTH_SYNTHESIS_H
#define ORDO_SYNTH_SYNTHESIS_H

#include "synth/rewrite.h"

struct synthesis;

struct synthesis_counts {
	u64 cones;	    /* that differ from each other */
	u64 searched;	    /* of those, to the full length */
	u64 proved, cached; /* rules, and how many of them came from the cache */
	double seconds;
};

struct rule_set {
	const struct rule **at;
	size_t count, room;
};

bool rule_set_has(const struct rule_set *set, const struct rule *rule);

/* It borrows the graph, and the regions' `shares` of the time. `cache` is a path, or NULL. */
struct synthesis *synthesis_create(const struct graph *graph, const double *shares,
				   const char *cache);
/* Accepts NULL. Graphs that were made with its rewrites are then fit only to be freed. */
void synthesis_free(struct synthesis *synthesis);

/*
 * Searches on for `seconds`, or until nothing is left to try. Proofs of what it finds may take it
 * up to `most_seconds`. Returns whether it has new rules.
 */
bool synthesis_run(struct synthesis *synthesis, double seconds, double most_seconds);
/* For tests of the rewrites: a little work at random roots, which does not depend on the clock. */
void synthesis_sample(struct synthesis *synthesis, struct random *random);
struct synthesis_counts synthesis_counts(const struct synthesis *synthesis);

/* Appends rewrites that do not overlap, the most promising first, without the `banned` rules. */
void synthesis_select(struct synthesis *synthesis, const struct rule_set *banned,
		      struct rewrites *rewrites);

/* As lines of text, and back. Those that come back are well formed, but are for the checker to
 * prove. */
void rewrites_print(const struct rewrites *rewrites, struct buffer *text);
bool synthesis_parse(struct synthesis *synthesis, const char *text, struct rewrites *rewrites);

#endif
