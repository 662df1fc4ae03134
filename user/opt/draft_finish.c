// SPDX-License-Identifier: GPL-2.0-or-later
/* From a draft's pieces to the regions of a graph, in their order. */
#include "opt/allocation.h"
#include "opt/draft.h"

struct finisher {
	struct draft *draft;
	u32 *predecessors; /* by piece; those that cannot be reached have none */
	u32 *numbers;	   /* of the region that a piece begins, or 0 */
};

static void count_predecessors(const struct finisher *finisher)
{
	VEC(u32) pending = { 0 };

	for (vec_add(&pending); pending.count;) {
		const struct piece *piece =
			draft_piece(finisher->draft, pending.at[--pending.count]);

		for (int side = 0; side < SIDE_COUNT; side++)
			if (piece->edges[side] && !finisher->predecessors[piece->edges[side]]++)
				vec_push(&pending, piece->edges[side]);
	}
	vec_free(&pending);
}

/* The piece that becomes a part of this one's region, or 0. The prologue's takes none. */
static u32 continuation_of(const struct finisher *finisher, u32 index)
{
	const struct piece *piece = draft_piece(finisher->draft, index);
	u32 next = piece->edges[SIDE_NEXT];

	return index && next && !piece->region.last && finisher->predecessors[next] == 1 ? next : 0;
}

static void move_to_end(struct draft *draft, u32 piece)
{
	size_t position = draft_position(draft, piece);

	memmove(draft->order.at + position, draft->order.at + position + 1,
		(draft->order.count - 1 - position) * sizeof(u32));
	*vec_last(&draft->order) = piece;
}

/* Nothing else may show that a call at the function's end never returns, so it stays there. */
static void keep_final_call_last(const struct finisher *finisher)
{
	struct draft *draft = finisher->draft;
	u32 end = draft->old->regions.count - 1;

	if (draft_piece(draft, end)->region.last || draft_piece(draft, end)->edges[SIDE_NEXT])
		return;
	for (u32 first = 1; first < draft->pieces.count; first++) {
		u32 last = first;

		if (!finisher->numbers[first])
			continue;
		while (continuation_of(finisher, last))
			last = continuation_of(finisher, last);
		if (draft_piece(draft, last)->edges[SIDE_NEXT] == end)
			move_to_end(draft, first);
	}
	move_to_end(draft, end);
}

static bool number_regions(const struct finisher *finisher)
{
	const struct draft *draft = finisher->draft;
	u32 count = 1;

	for (u32 i = 0; i < draft->pieces.count; i++) {
		const struct region *region = &draft_piece(draft, i)->region;

		if (finisher->predecessors[i] > 1 &&
		    (region->leans || region->course.start == NO_BLOCK))
			return false;
		finisher->numbers[i] = finisher->predecessors[i];
	}
	for (u32 i = 0; i < draft->pieces.count; i++)
		if (finisher->predecessors[i])
			finisher->numbers[continuation_of(finisher, i)] = 0;
	keep_final_call_last(finisher);
	vec_for_each(index, &draft->order)
		if (finisher->numbers[*index])
			finisher->numbers[*index] = count++;
	return true;
}

static void take_over_end(struct region *region, const struct region *part)
{
	region->block = part->block;
	region->course.has_new_test = part->course.has_new_test;
	region->last = part->last;
	region->stack = part->stack;
	region->exits_function = part->exits_function;
	region->is_inverted = part->is_inverted;
}

/* A branch to the region that follows is turned round. */
static void connect(struct region *region, u32 own, u32 next, u32 target)
{
	if (target == own + 1) {
		SWAP(next, target);
		region->is_inverted = !region->is_inverted;
	}
	region->target = target;
	region->jump = next == own + 1 ? 0 : next;
	if (next)
		vec_push(&region->successors, next);
	if (target)
		vec_push(&region->successors, target);
}

static void add_region(const struct finisher *finisher, struct graph *graph, u32 first)
{
	struct draft *draft = finisher->draft;
	const struct piece *piece = draft_piece(draft, first);
	struct region outline = region_outline(&piece->region), *region;

	outline.is_aligned = piece->region.is_aligned;
	outline.leans = piece->region.leans;
	outline.is_remainder = piece->region.is_remainder;
	outline.share = outline.course.count = 0;
	builder_begin(&draft->builder, graph, outline);
	region = draft->builder.region;
	for (u32 index = first;;) {
		struct transcript transcript = transcript_begin(draft, &piece->region);

		transcript_add_all(&transcript);
		transcript_end(&transcript);
		draft_join_courses(draft, &region->course, &piece->region.course, true);
		region->share += piece->region.share;
		region->regroups |= piece->region.regroups;
		/* What one block shows of the processor holds wherever it is sure to follow. */
		region->features |= piece->region.features;
		index = continuation_of(finisher, index);
		draft->has_failed |= region->nodes.count > GRAPH_MAX_REGION;
		if (!index || draft->has_failed)
			break;
		piece = draft_piece(draft, index);
	}
	take_over_end(region, &piece->region);
	connect(region, finisher->numbers[first], finisher->numbers[piece->edges[SIDE_NEXT]],
		finisher->numbers[piece->edges[SIDE_TARGET]]);
	builder_end(&draft->builder);
}

struct graph *draft_finish(struct draft *draft)
{
	struct finisher finisher = { draft, xcalloc(draft->pieces.count, sizeof(u32)),
				     xcalloc(draft->pieces.count, sizeof(u32)) };
	struct graph *graph = graph_outline(draft->old);

	graph->is_reshaped = true;
	graph->location_end = slot_location(0, MAX(draft->temporaries[0], draft->temporaries[1]));
	SWAP(graph->own_forms, draft->scratch->own_forms);
	SWAP(graph->own_insns, draft->scratch->own_insns);
	count_predecessors(&finisher);
	draft->has_failed |= !number_regions(&finisher) || graph->location_end > MOST_LOCATIONS / 2;
	vec_for_each(index, &draft->order)
		if (!draft->has_failed && (!*index || finisher.numbers[*index]))
			add_region(&finisher, graph, *index);
	free(finisher.predecessors);
	free(finisher.numbers);
	if (draft->has_failed) {
		graph_free(graph);
		return NULL;
	}
	graph_finish(graph);
	return graph;
}
