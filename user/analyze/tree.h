/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The decision tree: a node for each choice of next instruction, and a leaf for each schedule. */
#ifndef ORDO_ANALYZE_TREE_H
#define ORDO_ANALYZE_TREE_H

#include "analyze/profile.h"

struct tree_node {
	u64 id, parent; /* in the order of descending; the root is 0, and its own parent */
	u32 depth;
	u32 insn;      /* the instruction chosen; the root has none */
	u32 schedules; /* below it */
	/* A leaf has its schedule's. Any other node has the unweighted mean of its children's. */
	double *values;
};

struct tree_source {
	const struct profile *profile;
	size_t width;		      /* values in a node */
	const double *const *columns; /* for each of them, by schedule */
};

/*
 * Visits the nodes above the measured schedules, each after its children. Only the path from the
 * root is ever in memory.
 */
int tree_visit(const struct tree_source *source,
	       int (*visit)(const struct tree_node *node, void *context), void *context);
/* The same with each node holding the cost, and then each counter. */
int tree_visit_profile(const struct profile *profile,
		       int (*visit)(const struct tree_node *node, void *context), void *context);

#endif
