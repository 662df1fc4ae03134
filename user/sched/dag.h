/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The dependencies between the instructions of a block. Its linear extensions are the schedules. */
#ifndef ORDO_SCHED_DAG_H
#define ORDO_SCHED_DAG_H

#include "base/bitset.h"
#include "sched/webs.h"

enum edge_kind {
	EDGE_FLOW,
	EDGE_ANTI,
	EDGE_OUTPUT,
	EDGE_FLAG,
	EDGE_MEMORY,
	EDGE_BARRIER, /* or the branch that ends the block */
	EDGE_TWIN,
	EDGE_KINDS,
};

struct edge {
	u16 from, to; /* from < to */
	u8 kind;
};

/* Register edges are all there. Of the others, those that earlier ones imply are left out. */
struct dag {
	size_t size, words;
	VEC(struct edge) edges; /* by `to`, one for a pair */
	u64 *ancestors;		/* `words` for each node */
	/* Once finished: node i has the neighbours from starts[i] up to starts[i + 1]. */
	u32 *predecessor_starts, *successor_starts;
	u16 *successors;
};

struct dag_rules {
	bool strict_flags;  /* all writers of flags keep their order */
	bool strict_memory; /* all accesses do */
	bool ignore_flags;  /* only reads of flags count; the caller keeps writers out of their way
			     */
};

/* With `webs`, each web that is not fixed counts as having a register to itself. */
void dag_build(const struct block *block, struct dag_rules rules, const struct webs *webs,
	       struct dag *dag);

/* For other graphs: add edges by rising `to`, then finish. */
void dag_init(struct dag *dag, size_t size);
void dag_add_edge(struct dag *dag, u32 from, u32 to, enum edge_kind kind);
void dag_finish(struct dag *dag);
void dag_free(struct dag *dag);

static inline bool dag_precedes(const struct dag *dag, size_t before, size_t after)
{
	return bitset_has(dag->ancestors + after * dag->words, before);
}

/* Whether `order` is a permutation that every edge agrees with. */
bool dag_allows(const struct dag *dag, const u16 *order);
const char *edge_kind_name(enum edge_kind kind);

#define dag_for_each_predecessor(other, dag, node)                    \
	for (u32 other##_at = (dag)->predecessor_starts[node], other; \
	     other##_at < (dag)->predecessor_starts[(node) + 1] &&    \
	     (other = (dag)->edges.at[other##_at].from, 1);           \
	     other##_at++)
#define dag_for_each_successor(other, dag, node)                    \
	for (u32 other##_at = (dag)->successor_starts[node], other; \
	     other##_at < (dag)->successor_starts[(node) + 1] &&    \
	     (other = (dag)->successors[other##_at], 1);            \
	     other##_at++)

#endif
