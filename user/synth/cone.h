/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cone is a node, its root, with some of the pure arithmetic that leads to it from a few leaves.
 */
#ifndef ORDO_SYNTH_CONE_H
#define ORDO_SYNTH_CONE_H

#include "opt/graph.h"
#include "synth/enumerate.h"

#define CONE_NODES 14

struct cone {
	u32 region;
	u8 count, leaf_count;
	u16 nodes[CONE_NODES];	     /* the root first, and then in falling order */
	u16 leaves[SEQUENCE_INPUTS]; /* values, by their first use */
	u16 dying;		     /* a bit for each of those nodes that only the root needs */
	u8 reuses; /* of a value, beyond the first. Without any, few cones can shrink */
	struct cost_model model;
};

struct cones {
	struct cone *at;
	size_t count, room;
};

/* What the cones of one region are found with. */
struct cone_finder {
	const struct region *region;
	u32 index;
	struct node_facts *facts;
	u32 *ready; /* by value */
};

void cone_finder_init(struct cone_finder *finder, const struct graph *graph, u32 index);
void cone_finder_free(struct cone_finder *finder);
/* Whether the node lies on the region's longest chain, or in a loop on that between iterations. */
bool cone_finder_is_critical(const struct cone_finder *finder, u16 node);
/* Appends those that something cheaper might replace. */
void cone_finder_list(const struct cone_finder *finder, u16 root, struct cones *cones);
/* Fills in the rest of a cone that has only its nodes. False if they are none. */
bool cone_finder_complete(const struct cone_finder *finder, struct cone *cone);

#endif
