/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves that change a function's loops and branches. Each makes one graph of another. */
#ifndef ORDO_OPT_RESHAPE_H
#define ORDO_OPT_RESHAPE_H

#include "opt/graph.h"

/* A search tries them in this order. */
enum reshape_kind {
	RESHAPE_SELECT,
	RESHAPE_BRANCH,
	RESHAPE_INVARIANTS,
	RESHAPE_REBASE,
	RESHAPE_UNROLL,
	RESHAPE_REGROUP,
	RESHAPE_AHEAD,
	RESHAPE_LAYOUT,
	RESHAPE_DUPLICATE,
	RESHAPE_SINK,
	RESHAPE_HOIST,
	RESHAPE_REPLICATE,
	RESHAPE_ALIGN,
	RESHAPE_KIND_COUNT
};

/* Recipes store these. */
struct reshaping {
	u32 kind, region;
	u32 amount; /* a number of copies, a side of a branch, or which of several */
};

struct reshapings {
	struct reshaping *at;
	size_t count, room;
};

const char *reshape_name(enum reshape_kind kind);
/* Whether it is a move on loops, and not one across branches. */
bool reshape_is_of_loops(enum reshape_kind kind);
/* Whether the function may be given another shape at all. */
bool reshape_is_allowed(const struct graph *graph);
/* Appends a kind's moves for one region. Few of them may apply. `anchor` is the placed region. */
void reshape_list(enum reshape_kind kind, u32 region, u32 anchor, struct reshapings *moves);
/* Borrows the graph. NULL if the move does not apply. */
struct graph *graph_reshape(const struct graph *graph, struct reshaping move);

#endif
