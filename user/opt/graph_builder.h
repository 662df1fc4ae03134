/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stages that make a graph share. */
#ifndef ORDO_OPT_GRAPH_BUILDER_H
#define ORDO_OPT_GRAPH_BUILDER_H

#include "opt/graph.h"

/* Appends to a region, and knows which value each location holds. */
struct builder {
	struct graph *graph;
	struct region *region;
	u16 *held; /* by location; NO_INDEX if it is as the region found it */
};

/* For making one graph of another: the same without regions, and a region without nodes or edges.
 */
struct graph *graph_outline(const struct graph *graph);
struct region region_outline(const struct region *region);

/* The region stays valid until the next is begun. */
void builder_begin(struct builder *builder, struct graph *graph, struct region region);
u16 builder_read(struct builder *builder, location place);
/* Returns the node, whose outputs are new values that no location holds yet. */
struct node *builder_add(struct builder *builder, const struct operation *operation,
			 const u16 *inputs);
/* Binds all that was written to the region's exits. */
void builder_end(struct builder *builder);

/* Drops what is dead, gives bundles their ports, and does away with copies. */
void graph_connect(struct graph *graph);
/* Marks what is needed by the exits, by the live flags and for its effects, and counts uses. */
void region_mark(struct region *region);
/* Removes the nodes that are not marked. */
void region_sweep(struct region *region);
void graph_simplify(struct graph *graph);
/* Lists forms, and finds what limits the order and what may be regrouped. */
void graph_constrain(struct graph *graph);
void region_find_trees(struct region *region);
/* Marks what the targets of jumps through tables are made from, apart from the index. */
void graph_trace_tables(struct graph *graph);

static inline void graph_finish(struct graph *graph)
{
	graph_connect(graph);
	graph_simplify(graph);
	graph_constrain(graph);
	graph_trace_tables(graph);
}

static inline u8 node_flags_read(const struct node *node)
{
	return node->operation.flags_read | (node->operation.flags_merged & node->flags_needed);
}

#endif
