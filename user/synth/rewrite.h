/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A rule's answer in the place of one cone, and the graph that a set of those gives. */
#ifndef ORDO_SYNTH_REWRITE_H
#define ORDO_SYNTH_REWRITE_H

#include "synth/rule.h"

struct rewrite {
	struct cone cone;
	const struct rule *rule;
	struct sequence sequence; /* the rule may find a better one later */
	struct snippet after;
	VEC(struct insn) insns;
	VEC(struct operation) operations;
};

struct rewrites {
	const struct rewrite **at;
	size_t count, room;
};

/* NULL if the graph cannot take those instructions. */
struct rewrite *rewrite_create(const struct graph *graph, const struct cone *cone,
			       const struct rule *rule, const struct sequence *sequence);
/* Accepts NULL. */
void rewrite_free(struct rewrite *rewrite);

bool rewrites_are_same(const struct rewrites *a, const struct rewrites *b);

/* It borrows the graph and the rewrites. Of those with one root, the last counts. */
struct graph *graph_rewrite(const struct graph *graph, const struct rewrites *rewrites);

#endif
