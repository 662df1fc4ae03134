// SPDX-License-Identifier: GPL-2.0-or-later
/* The graph itself. What its edges mean is in dependencies.c. */
#include "sched/dag.h"

void dag_init(struct dag *dag, size_t size)
{
	*dag = (struct dag){ .size = size, .words = bitset_words(size) };
	dag->ancestors = xcalloc(size * dag->words, sizeof(u64));
}

void dag_add_edge(struct dag *dag, u32 from, u32 to, enum edge_kind kind)
{
	u64 *ancestors = dag->ancestors + to * dag->words;

	if (from == to)
		return;
	if (bitset_has(ancestors, from)) {
		for (size_t i = dag->edges.count; i-- && dag->edges.at[i].to == to;) {
			if (dag->edges.at[i].from == from) {
				dag->edges.at[i].kind = MIN(dag->edges.at[i].kind, kind);
				return;
			}
		}
	} else {
		bitset_unite(ancestors, dag->ancestors + from * dag->words, bitset_words(from));
		bitset_add(ancestors, from);
	}
	*vec_add(&dag->edges) = (struct edge){ from, to, kind };
}

void dag_finish(struct dag *dag)
{
	dag->predecessor_starts = xcalloc(dag->size + 1, sizeof(u32));
	dag->successor_starts = xcalloc(dag->size + 2, sizeof(u32));
	dag->successors = xcalloc(dag->edges.count, sizeof(u16));
	vec_for_each(edge, &dag->edges) {
		dag->predecessor_starts[edge->to + 1]++;
		dag->successor_starts[edge->from + 2]++;
	}
	for (size_t i = 0; i < dag->size; i++) {
		dag->predecessor_starts[i + 1] += dag->predecessor_starts[i];
		dag->successor_starts[i + 2] += dag->successor_starts[i + 1];
	}
	vec_for_each(edge, &dag->edges)
		dag->successors[dag->successor_starts[edge->from + 1]++] = edge->to;
}

void dag_free(struct dag *dag)
{
	vec_free(&dag->edges);
	free(dag->ancestors);
	free(dag->predecessor_starts);
	free(dag->successor_starts);
	free(dag->successors);
}

bool dag_allows(const struct dag *dag, const u16 *order)
{
	u64 *placed = bitset_new(dag->size);
	bool allowed = true;

	for (size_t i = 0; i < dag->size && allowed; i++) {
		allowed = order[i] < dag->size && !bitset_has(placed, order[i]);
		if (!allowed)
			break;
		dag_for_each_predecessor(before, dag, order[i])
			allowed &= bitset_has(placed, before);
		bitset_add(placed, order[i]);
	}
	free(placed);
	return allowed;
}

const char *edge_kind_name(enum edge_kind kind)
{
	static const char *const names[EDGE_KINDS] = { "flow",	 "anti",    "output", "flag",
						       "memory", "barrier", "twin" };

	return names[kind];
}
