// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Software pipelining for any counted loop. Behind a guard, a copy of the loop does the early
 * stages of later iterations, and their results rotate through temporaries. Early stages change
 * nothing, so there is no epilogue: the loop itself takes over, and does them again.
 */
#include "base/bitset.h"
#include "opt/guard.h"
#include "opt/lap.h"
#include "opt/shape_moves.h"
#include "opt/stages.h"

#define MOST_COPIED_NODES 400

struct pipeliner {
	struct draft *draft;
	u32 header, laps;
	struct counted_loop loop;
	struct stages stages;
	/* By value, and by how many iterations ahead it is. 0 where none waits. */
	location (*waits)[MOST_LEAD];
	u32 *copies; /* by piece */
};

static u8 lead_of(const struct pipeliner *pipeliner, u16 value)
{
	return stages_lead_of(&pipeliner->stages, pipeliner->loop.region, value);
}

static void find_waits(struct pipeliner *pipeliner)
{
	const struct region *region = pipeliner->loop.region;

	pipeliner->waits = xcalloc(region->values.count, sizeof(*pipeliner->waits));
	for (size_t value = 0; value < region->values.count; value++)
		for (u8 lap = pipeliner->stages.last_needs[value]; lap < lead_of(pipeliner, value);
		     lap++)
			pipeliner->waits[value][lap] =
				draft_temporary(pipeliner->draft, region->values.at[value].class);
}

/* Adds the nodes with leads from `least` to `most`. What none of them needs goes again. */
static void add_stages(const struct pipeliner *pipeliner, struct lap *lap, u8 least, u8 most)
{
	const struct region *region = pipeliner->loop.region;

	for (size_t i = 0; i < region->nodes.count; i++)
		if (pipeliner->stages.is_local[i]
			    ? !counted_loop_only_counts(&pipeliner->loop, &region->nodes.at[i])
			    : pipeliner->stages.leads[i] >= least &&
				      pipeliner->stages.leads[i] <= most)
			lap_add(lap, &region->nodes.at[i])->is_duplicate = true;
}

static void add_prologue(const struct pipeliner *pipeliner, u32 piece)
{
	struct draft *draft = pipeliner->draft;

	draft_open(draft, piece);
	for (u32 number = 0; number < pipeliner->laps; number++) {
		struct lap lap = lap_begin(draft, &pipeliner->loop, number);

		add_stages(pipeliner, &lap, number + 1, MOST_LEAD);
		for (size_t value = 0; value < pipeliner->loop.region->values.count; value++)
			if (pipeliner->waits[value][number])
				draft->builder.held[pipeliner->waits[value][number]] =
					lap.transcript.values[value];
		transcript_free(&lap.transcript);
	}
	draft_close(draft, piece);
}

static struct lap begin_stage(const struct pipeliner *pipeliner, u32 lead)
{
	struct lap lap = lap_begin(pipeliner->draft, &pipeliner->loop, lead);

	for (size_t value = 0; value < pipeliner->loop.region->values.count; value++)
		if (lead < MOST_LEAD && pipeliner->waits[value][lead])
			lap.transcript.values[value] = builder_read(&pipeliner->draft->builder,
								    pipeliner->waits[value][lead]);
	return lap;
}

/* The present iteration comes last, since its flags may steer the branch. */
static void add_header(const struct pipeliner *pipeliner, u32 piece)
{
	const struct region *region = pipeliner->loop.region;
	struct draft *draft = pipeliner->draft;
	struct lap laps[MOST_LEAD + 1];

	draft_open(draft, piece);
	for (u32 lead = 0; lead <= pipeliner->laps; lead++)
		laps[lead] = begin_stage(pipeliner, lead);
	for (u32 lead = 1; lead <= pipeliner->laps; lead++) {
		add_stages(pipeliner, &laps[lead], lead, lead);
		for (size_t value = 0; value < region->values.count; value++)
			if (pipeliner->waits[value][lead - 1])
				draft->builder.held[pipeliner->waits[value][lead - 1]] =
					laps[lead].transcript.values[value];
		transcript_free(&laps[lead].transcript);
	}
	for (size_t i = 0; i < region->nodes.count; i++)
		if (!pipeliner->stages.leads[i])
			transcript_add(&laps->transcript, &region->nodes.at[i])->is_duplicate |=
				pipeliner->stages.is_local[i];
	transcript_end(&laps->transcript);
	draft_close(draft, piece);
}

static void copy_members(struct pipeliner *pipeliner)
{
	struct draft *draft = pipeliner->draft;
	size_t count = draft->old->regions.count;

	pipeliner->copies = xcalloc(count, sizeof(u32));
	bitset_for_each(index, pipeliner->loop.members, bitset_words(count)) {
		u32 copy = pipeliner->copies[index] = draft_copy(draft, index);
		struct region *rest = &draft_piece(draft, index)->region;

		SWAP(draft_piece(draft, copy)->region.places_block, rest->places_block);
		SWAP(draft_piece(draft, copy)->region.is_aligned, rest->is_aligned);
		rest->share *= COLD_SHARE;
		rest->is_remainder = true;
	}
}

/* The guard has made the ways out needless. */
static void connect_copy(const struct pipeliner *pipeliner, struct piece *copy, u32 test)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		copy->edges[side] = copy->edges[side] == pipeliner->header
					    ? test
					    : pipeliner->copies[copy->edges[side]];
	if (copy->edges[SIDE_NEXT] && copy->edges[SIDE_TARGET])
		return;
	copy->edges[SIDE_NEXT] = copy->edges[SIDE_NEXT] ?: copy->edges[SIDE_TARGET];
	copy->edges[SIDE_TARGET] = 0;
	copy->region.last = NULL;
	copy->region.is_inverted = copy->region.course.has_new_test = false;
}

/* The copies keep their order. The test follows the hottest of those that lead to it. */
static void place_copies(const struct pipeliner *pipeliner, u32 after, u32 test)
{
	struct draft *draft = pipeliner->draft;
	size_t position = draft_position(draft, after) + 1;
	u32 latch = 0;

	for (u32 index = 0; index < draft->old->regions.count; index++) {
		u32 copy = pipeliner->copies[index];
		struct piece *piece = draft_piece(draft, copy);

		if (!copy)
			continue;
		connect_copy(pipeliner, piece, test);
		draft_place(draft, copy, position++);
		if ((piece->edges[SIDE_NEXT] == test || piece->edges[SIDE_TARGET] == test) &&
		    (!latch || piece->region.share > draft_piece(draft, latch)->region.share))
			latch = copy;
	}
	draft_place(draft, test, draft_position(draft, latch) + 1);
}

static void pipeline(struct pipeliner *pipeliner, struct guard *guard)
{
	struct draft *draft = pipeliner->draft;
	u32 header = pipeliner->header;
	u32 preheader = draft_add_preheader(draft, header, pipeliner->loop.members);
	u32 prologue = draft_lead_to(draft, header), test;
	struct course *course;

	find_waits(pipeliner);
	copy_members(pipeliner);
	guard_prepare(draft, guard, preheader);
	add_prologue(pipeliner, prologue);
	add_header(pipeliner, pipeliner->copies[header]);
	test = guard_add_test(draft, guard, header, pipeliner->copies[header]);
	course = &draft_piece(draft, test)->region.course;
	course->stride = pipeliner->loop.region->course.stride;
	course->ahead = pipeliner->laps;
	draft_piece(draft, pipeliner->copies[header])->region.leans = true;
	draft_piece(draft, prologue)->region.leans = true;
	draft_piece(draft, prologue)->edges[SIDE_NEXT] = test;
	draft_piece(draft, preheader)->edges[SIDE_NEXT] = prologue;
	draft_place(draft, prologue, draft_position(draft, preheader) + 1);
	place_copies(pipeliner, prologue, test);
	/* Only the first iteration is sure to come. */
	if (pipeliner->laps > 1) {
		u32 first_test = guard_add_test(draft, guard, header, prologue);

		draft_piece(draft, preheader)->edges[SIDE_NEXT] = first_test;
		draft_place(draft, first_test, draft_position(draft, prologue));
	}
}

static size_t count_nodes(const struct draft *draft, const u64 *members)
{
	size_t nodes = 0;

	bitset_for_each(index, members, bitset_words(draft->pieces.count))
		nodes += draft_piece(draft, index)->region.nodes.count + 1;
	return nodes;
}

bool draft_run_ahead(struct draft *draft, u32 header, u32 laps)
{
	struct pipeliner pipeliner = { draft, header, laps };
	struct guard guard;
	bool applies = counted_loop_find(draft, header, &pipeliner.loop) &&
		       !pipeliner.loop.region->is_remainder &&
		       count_nodes(draft, pipeliner.loop.members) <= MOST_COPIED_NODES &&
		       guard_plan(&pipeliner.loop, laps, &guard) &&
		       stages_choose(draft, &pipeliner.loop, laps, &pipeliner.stages);

	if (applies)
		pipeline(&pipeliner, &guard);
	counted_loop_free(&pipeliner.loop);
	stages_free(&pipeliner.stages);
	free(pipeliner.waits);
	free(pipeliner.copies);
	return applies;
}
