// SPDX-License-Identifier: GPL-2.0-or-later
/* The pieces of a draft, and the edges between them. */
#include "opt/draft.h"

#include "base/bitset.h"

#define MOST_NEW_TEMPORARIES 256 /* of each class, in one move */

static struct piece piece_of(const struct region *region)
{
	struct piece piece = { *region };
	bool branches = region->target && region->last->flow == FLOW_BRANCH;

	vec_for_each(next, &region->successors)
		if (!piece.edges[SIDE_NEXT] || *next != region->target)
			piece.edges[SIDE_NEXT] = *next;
	piece.edges[SIDE_TARGET] = branches ? region->target : 0;
	if (region->target && !branches)
		piece.region.last = NULL;
	return piece;
}

void draft_begin(struct draft *draft, const struct graph *graph)
{
	u32 first = slot_number(MAX(graph->location_end, FIRST_SLOT) + 1);

	*draft = (struct draft){ graph, graph_outline(graph), .temporaries = { first, first } };
	draft->scratch->location_end = slot_location(0, first + MOST_NEW_TEMPORARIES);
	for (u32 i = 0; i < graph->regions.count; i++) {
		vec_push(&draft->pieces, piece_of(&graph->regions.at[i]));
		vec_push(&draft->order, i);
	}
}

void draft_free(struct draft *draft)
{
	graph_free(draft->scratch);
	vec_free(&draft->pieces);
	vec_free(&draft->order);
}

u32 draft_copy(struct draft *draft, u32 original)
{
	struct piece copy = *draft_piece(draft, original);

	copy.region.places_block = copy.region.is_aligned = false;
	vec_push(&draft->pieces, copy);
	return draft->pieces.count - 1;
}

u32 draft_lead_to(struct draft *draft, u32 next)
{
	const struct region *model = &draft_piece(draft, next)->region;
	struct piece piece = { { .block = model->block,
				 .origin = model->origin,
				 .features = model->features,
				 .share = COLD_SHARE * model->share,
				 .course = { model->course.start } },
			       { next } };

	vec_push(&draft->pieces, piece);
	return draft->pieces.count - 1;
}

void draft_place(struct draft *draft, u32 piece, size_t position)
{
	vec_add(&draft->order);
	memmove(draft->order.at + position + 1, draft->order.at + position,
		(draft->order.count - 1 - position) * sizeof(u32));
	draft->order.at[position] = piece;
}

size_t draft_position(const struct draft *draft, u32 piece)
{
	size_t position = 0;

	while (draft->order.at[position] != piece)
		position++;
	return position;
}

u32 draft_count_predecessors(const struct draft *draft, u32 piece)
{
	u32 count = 0;

	vec_for_each(other, &draft->pieces)
		count += (other->edges[SIDE_NEXT] == piece) + (other->edges[SIDE_TARGET] == piece);
	return count;
}

void draft_join_courses(struct draft *draft, struct course *to, const struct course *from,
			bool is_certain)
{
	for (u32 i = 0; i < from->count; i++) {
		u32 at = 0;

		while (at < to->count && to->visits[at].block != from->visits[i].block)
			at++;
		draft->has_failed |= at == COURSE_MAX_VISITS;
		if (at == COURSE_MAX_VISITS)
			return;
		if (at == to->count)
			to->visits[to->count++].laps = 0;
		to->visits[at].block = from->visits[i].block;
		to->visits[at].laps += is_certain * from->visits[i].laps;
	}
}

/* What can be reached from the entry without passing one piece. */
static u64 *find_bypassing(const struct draft *draft, u32 avoided)
{
	u64 *reached = bitset_new(draft->pieces.count);
	VEC(u32) pending = { 0 };

	for (vec_add(&pending); pending.count;) {
		u32 index = pending.at[--pending.count];

		if (index == avoided || bitset_has(reached, index))
			continue;
		bitset_add(reached, index);
		for (int side = 0; side < SIDE_COUNT; side++)
			vec_push(&pending, draft_piece(draft, index)->edges[side]);
	}
	vec_free(&pending);
	return reached;
}

u64 *draft_find_loop(const struct draft *draft, u32 header)
{
	u64 *outside = find_bypassing(draft, header), *loop = bitset_new(draft->pieces.count);

	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		for (u32 i = draft->pieces.count; i--;) {
			for (int side = 0; side < SIDE_COUNT; side++) {
				u32 next = draft_piece(draft, i)->edges[side];

				if (bitset_has(outside, i) || bitset_has(loop, i) ||
				    (next != header && !bitset_has(loop, next)))
					continue;
				bitset_add(loop, i);
				has_grown = true;
			}
		}
	}
	free(outside);
	if (bitset_has(loop, header) && draft_piece(draft, header)->region.course.start != NO_BLOCK)
		return loop;
	free(loop);
	return NULL;
}

u32 draft_find_header(const struct draft *draft, u32 piece)
{
	size_t least = SIZE_MAX;
	u32 found = 0;

	for (u32 header = 1; header < draft->pieces.count; header++) {
		u64 *loop = draft_count_predecessors(draft, header) > 1
				    ? draft_find_loop(draft, header)
				    : NULL;
		size_t size = loop ? bitset_count(loop, bitset_words(draft->pieces.count)) : 0;

		if (loop && bitset_has(loop, piece) && size < least) {
			least = size;
			found = header;
		}
		free(loop);
	}
	return found;
}

bool draft_loop_is_plain(const struct draft *draft, const u64 *loop)
{
	bitset_for_each(index, loop, bitset_words(draft->old->regions.count))
		if (draft_piece(draft, index)->region.last &&
		    !piece_branches(draft_piece(draft, index)))
			return false;
	return true;
}

bool draft_loop_spares(const struct draft *draft, const u64 *loop, const struct node *load)
{
	bitset_for_each(index, loop, bitset_words(draft->old->regions.count))
		vec_for_each(node, &draft->old->regions.at[index].nodes)
			if (node->operation.stores &&
			    (node->operation.source->reach & load->operation.source->origins))
				return false;
	return !draft->old->options.ordered_memory;
}

u32 draft_add_preheader(struct draft *draft, u32 header, const u64 *loop)
{
	u32 added = draft_lead_to(draft, header);
	size_t position = 0;

	for (u32 i = 0; i < added; i++)
		for (int side = 0; side < SIDE_COUNT && !bitset_has(loop, i); side++)
			if (draft_piece(draft, i)->edges[side] == header)
				draft_piece(draft, i)->edges[side] = added;
	while (!bitset_has(loop, draft->order.at[position]))
		position++;
	draft_place(draft, added, position);
	return added;
}
