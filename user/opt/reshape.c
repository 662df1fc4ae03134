// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/reshape.h"

#include "object/exceptions.h"
#include "opt/shape_moves.h"

#define MOST_REGIONS 2000
#define MOST_AMOUNTS 4

static const struct {
	const char *name;
	bool (*apply)(struct draft *draft, u32 region, u32 amount);
	bool is_of_loops;
	u32 count, amounts[MOST_AMOUNTS];
} kinds[RESHAPE_KIND_COUNT] = {
	[RESHAPE_SELECT] = { "branch-to-select", draft_make_select, false, 1 },
	[RESHAPE_BRANCH] = { "select-to-branch", draft_make_branch, false, 4, { 0, 1, 2, 3 } },
	[RESHAPE_INVARIANTS] = { "hoist-invariants",
				 draft_hoist_invariants,
				 true,
				 3,
				 { INVARIANT_ARITHMETIC, INVARIANT_CONSTANTS, INVARIANT_LOADS } },
	[RESHAPE_REBASE] = { "merge-inductions", draft_merge_inductions, true, 1 },
	[RESHAPE_UNROLL] = { "unroll", draft_unroll, true, 3, { 4, 8, 2 } },
	[RESHAPE_REGROUP] = { "regroup-reduction", draft_regroup, true, 1 },
	[RESHAPE_AHEAD] = { "run-ahead", draft_run_ahead, true, 3, { 1, 2, 3 } },
	[RESHAPE_LAYOUT] = { "lay-out", draft_follow, false, 2, { SIDE_TARGET, SIDE_NEXT } },
	[RESHAPE_DUPLICATE] = { "duplicate-tail",
				draft_duplicate,
				false,
				2,
				{ SIDE_NEXT, SIDE_TARGET } },
	[RESHAPE_SINK] = { "sink", draft_sink, false, 2, { SIDE_NEXT, SIDE_TARGET } },
	[RESHAPE_HOIST] = { "hoist", draft_hoist, false, 2, { SIDE_NEXT, SIDE_TARGET } },
	[RESHAPE_REPLICATE] = { "replicate", draft_replicate, true, 2, { 2, 4 } },
	[RESHAPE_ALIGN] = { "align", draft_align, true, 1 },
};

const char *reshape_name(enum reshape_kind kind)
{
	return kinds[kind].name;
}

bool reshape_is_of_loops(enum reshape_kind kind)
{
	return kinds[kind].is_of_loops;
}

/* Tables of cases and of exceptions count on the input's blocks, and on their order. */
bool reshape_is_allowed(const struct graph *graph)
{
	vec_for_each(inbound, &graph->function->inbound)
		if (!inbound->is_entry)
			return false;
	vec_for_each(block, &graph->function->blocks)
		if (block->is_taken ||
		    (block_last(block)->flow == FLOW_INDIRECT && block->successors.count))
			return false;
	return !frame_has_exception_table(graph->function->frame) &&
	       graph->regions.count <= MOST_REGIONS;
}

void reshape_list(enum reshape_kind kind, u32 region, u32 anchor, struct reshapings *moves)
{
	for (u32 i = 0; i < kinds[kind].count; i++)
		*vec_add(moves) = (struct reshaping){
			kind, region, kind == RESHAPE_ALIGN ? anchor : kinds[kind].amounts[i]
		};
}

/* A recipe may be damaged. */
static bool is_listed(const struct graph *graph, struct reshaping move)
{
	if (move.kind >= RESHAPE_KIND_COUNT || !move.region || move.region >= graph->regions.count)
		return false;
	for (u32 i = 0; i < kinds[move.kind].count; i++)
		if (kinds[move.kind].amounts[i] == move.amount)
			return true;
	return move.kind == RESHAPE_ALIGN && move.amount < graph->regions.count;
}

struct graph *graph_reshape(const struct graph *graph, struct reshaping move)
{
	struct graph *made = NULL;
	struct draft draft;

	if (!is_listed(graph, move) || !reshape_is_allowed(graph))
		return NULL;
	draft_begin(&draft, graph);
	if (kinds[move.kind].apply(&draft, move.region, move.amount))
		made = draft_finish(&draft);
	draft_free(&draft);
	return made;
}
