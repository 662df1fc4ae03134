// SPDX-License-Identifier: GPL-2.0-or-later
/* Unrolling a loop of one region behind a guard, and regrouping what it carries. */
#include "opt/guard.h"
#include "opt/lap.h"
#include "opt/shape_moves.h"

#define MOST_UNROLLED_NODES 512

static bool steps_itself(const struct counted_loop *loop, const struct binding *exit)
{
	return loop->kin[exit->value].of && loop->kin[exit->value].of->home == exit->home;
}

static void add_lap(struct draft *draft, const struct counted_loop *loop, u32 number)
{
	struct lap lap = lap_begin(draft, loop, number);

	vec_for_each(node, &loop->region->nodes)
		if (!counted_loop_only_counts(loop, node))
			lap_add(&lap, node);
	vec_for_each(exit, &loop->region->exits)
		if (!steps_itself(loop, exit))
			draft->builder.held[exit->home] = lap_value(&lap, exit->value);
	transcript_free(&lap.transcript);
}

static u32 add_body(struct draft *draft, u32 region, const struct counted_loop *loop, u32 copies)
{
	u32 body = draft_copy(draft, region);
	struct region *unrolled = &draft_piece(draft, body)->region,
		      *rest = &draft_piece(draft, region)->region;

	draft_open(draft, body);
	for (u32 lap = 0; lap < copies; lap++)
		add_lap(draft, loop, lap);
	vec_for_each(induction, &loop->inductions)
		draft->builder.held[induction->home] =
			draft_add(draft,
				  (struct plain){ PLAIN_ADD_CONSTANT, induction->bytes,
						  copies * induction->step },
				  builder_read(&draft->builder, induction->home), 0);
	draft_close(draft, body);
	for (u32 i = 0; i < unrolled->course.count; i++)
		unrolled->course.visits[i].laps *= copies;
	unrolled->last = NULL;
	unrolled->leans = true;
	SWAP(unrolled->places_block, rest->places_block);
	SWAP(unrolled->is_aligned, rest->is_aligned);
	rest->share *= COLD_SHARE;
	rest->is_remainder = true;
	return body;
}

static void unroll(struct draft *draft, u32 region, const struct counted_loop *loop,
		   struct guard *guard, u32 copies)
{
	u32 preheader = draft_add_preheader(draft, region, loop->members);
	u32 body = add_body(draft, region, loop, copies), test;

	guard_prepare(draft, guard, preheader);
	test = guard_add_test(draft, guard, region, body);
	draft_piece(draft, test)->region.course.stride = loop->region->course.stride * (s32)copies;
	draft_piece(draft, preheader)->edges[SIDE_NEXT] = test;
	draft_piece(draft, body)->edges[SIDE_NEXT] = test;
	draft_piece(draft, body)->edges[SIDE_TARGET] = 0;
	draft_place(draft, body, draft_position(draft, region));
	draft_place(draft, test, draft_position(draft, region));
}

bool draft_unroll(struct draft *draft, u32 region, u32 copies)
{
	struct counted_loop loop;
	struct guard guard;
	bool applies = counted_loop_find_simple(draft, region, &loop) &&
		       !loop.region->is_remainder &&
		       copies * loop.region->nodes.count <= MOST_UNROLLED_NODES &&
		       guard_plan(&loop, copies, &guard);

	if (applies)
		unroll(draft, region, &loop, &guard, copies);
	counted_loop_free(&loop);
	return applies;
}

/* Whether a reduction is there to regroup shows only once the further kinds of tree are found. */
bool draft_regroup(struct draft *draft, u32 region, u32 unused)
{
	struct region trial = draft_piece(draft, region)->region;
	bool applies = false;

	if (trial.regroups || !draft->old->options.uses_rules)
		return false;
	trial.regroups = true;
	memset(&trial.trees, 0, sizeof(trial.trees));
	region_find_trees(&trial);
	vec_for_each(tree, &trial.trees) {
		applies |= tree_find_carried(&trial, tree) != NULL;
		vec_free(&tree->sites);
	}
	vec_free(&trial.trees);
	return draft_piece(draft, region)->region.regroups = applies;
}
