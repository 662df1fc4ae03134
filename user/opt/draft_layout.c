// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves that copy and arrange whole pieces. */
#include "base/bitset.h"
#include "opt/shape_moves.h"

#define MOST_DUPLICATED_NODES 40
#define MOST_REPLICATED_NODES 400

/* Calls and other instructions that stay as they are stay once. */
static bool can_be_copied(const struct piece *piece)
{
	return !piece->region.last || piece_branches(piece) ||
	       piece->region.last->flow == FLOW_RETURN;
}

static bool runs_into(const struct draft *draft, size_t position)
{
	const struct piece *piece = draft_piece(draft, draft->order.at[position]);

	return position + 1 < draft->order.count &&
	       (piece->edges[SIDE_NEXT] == draft->order.at[position + 1] ||
		piece->edges[SIDE_TARGET] == draft->order.at[position + 1]);
}

/* A successor comes right after the piece, with all that it runs on into. */
bool draft_follow(struct draft *draft, u32 region, u32 side)
{
	u32 next = draft_piece(draft, region)->edges[side];
	size_t first = draft_position(draft, next), end = first + 1;
	u32 *chain;

	if (!next || next == region || first == draft_position(draft, region) + 1)
		return false;
	while (runs_into(draft, end - 1) && draft->order.at[end] != region)
		end++;
	chain = xmemdup(draft->order.at + first, (end - first) * sizeof(u32));
	memmove(draft->order.at + first, draft->order.at + end,
		(draft->order.count - end) * sizeof(u32));
	draft->order.count -= end - first;
	for (size_t i = end - first; i--;)
		draft_place(draft, chain[i], draft_position(draft, region) + 1);
	free(chain);
	return true;
}

/* The piece gets its own copy of a successor that others lead to as well. */
bool draft_duplicate(struct draft *draft, u32 region, u32 side)
{
	u32 tail = draft_piece(draft, region)->edges[side], copy;
	struct piece *original = draft_piece(draft, tail);

	if (!tail || tail == region || draft_count_predecessors(draft, tail) < 2 ||
	    !can_be_copied(original) || original->region.nodes.count > MOST_DUPLICATED_NODES)
		return false;
	original->region.share /= 2;
	copy = draft_copy(draft, tail);
	draft_piece(draft, region)->edges[side] = copy;
	draft_place(draft, copy, draft_position(draft, region) + 1);
	return true;
}

static bool can_replicate(const struct draft *draft, const u64 *loop, u32 copies)
{
	size_t nodes = 0;

	bitset_for_each(index, loop, bitset_words(draft->pieces.count)) {
		if (!can_be_copied(draft_piece(draft, index)))
			return false;
		nodes += draft_piece(draft, index)->region.nodes.count + 1;
	}
	return nodes * copies <= MOST_REPLICATED_NODES;
}

/* The loop's pieces from its header on, as far as they lie together, and then its others. */
static size_t list_loop(const struct draft *draft, const u64 *loop, u32 header, u32 *members,
			size_t *together)
{
	size_t start = draft_position(draft, header), count = 0;

	*together = 0;
	for (size_t i = 0; i < draft->order.count; i++) {
		u32 index = draft->order.at[(start + i) % draft->order.count];

		if (bitset_has(loop, index))
			members[count++] = index;
		*together += count == i + 1;
	}
	return count;
}

/* Each lap leads to the next copy's header. The original is the last, and keeps its way out. */
static void add_lap(struct draft *draft, const u64 *loop, const u32 *members, size_t count,
		    u32 *numbers)
{
	u32 header = members[0], first = draft->pieces.count;

	for (size_t i = 0; i < count; i++)
		numbers[members[i]] = draft_copy(draft, members[i]);
	for (u32 copy = first; copy < draft->pieces.count; copy++)
		for (u32 side = 0, *edge = draft_piece(draft, copy)->edges; side < SIDE_COUNT;
		     side++)
			if (edge[side] != header && bitset_has(loop, edge[side]))
				edge[side] = numbers[edge[side]];
}

static void redirect(struct draft *draft, u32 first, u32 end, u32 from, u32 to)
{
	for (u32 i = first; i < end; i++)
		for (int side = 0; side < SIDE_COUNT; side++)
			if (draft_piece(draft, i)->edges[side] == from)
				draft_piece(draft, i)->edges[side] = to;
}

/* Unrolling for any loop: each copy keeps its exits. */
bool draft_replicate(struct draft *draft, u32 header, u32 copies)
{
	u32 old_count = draft->pieces.count;
	u64 *loop = draft_find_loop(draft, header);
	u32 *members = xcalloc(2 * (size_t)old_count, sizeof(u32)), *numbers = members + old_count;
	bool applies = loop && can_replicate(draft, loop, copies);
	size_t together = 0,
	       count = applies ? list_loop(draft, loop, header, members, &together) : 0;

	for (size_t i = 0; i < count; i++)
		draft_piece(draft, members[i])->region.share /= copies;
	for (u32 lap = 1; lap < copies && applies; lap++)
		add_lap(draft, loop, members, count, numbers);
	for (u32 first = old_count; first < draft->pieces.count; first += count) {
		if (first + count < draft->pieces.count)
			redirect(draft, first, first + count, header, first + count);
		for (size_t i = 0; i < count; i++)
			draft_place(draft, first + i,
				    i < together ? draft_position(draft, header)
						 : draft->order.count);
	}
	if (applies) {
		struct region *first = &draft_piece(draft, old_count)->region;

		redirect(draft, 0, old_count, header, old_count);
		SWAP(first->places_block, draft_piece(draft, header)->region.places_block);
		SWAP(first->is_aligned, draft_piece(draft, header)->region.is_aligned);
		first->course.stride *= (s32)copies;
	}
	free(members);
	free(loop);
	return applies;
}

/* Where a loop begins in the order, or else the piece itself if padding before it never runs. */
static u32 find_aligned_piece(const struct draft *draft, u32 region)
{
	u64 *loop = draft_find_loop(draft, region);
	size_t position = 0;

	if (!loop)
		return runs_into(draft, draft_position(draft, region) - 1) ? 0 : region;
	while (!bitset_has(loop, draft->order.at[position]))
		position++;
	free(loop);
	return draft->order.at[position];
}

/* The search places the anchor in its cache line, and this code then starts at the same byte. */
bool draft_align(struct draft *draft, u32 region, u32 anchor)
{
	u32 first = find_aligned_piece(draft, region);

	if (!first || !anchor || first == anchor || draft_piece(draft, first)->region.is_aligned)
		return false;
	draft_piece(draft, first)->region.is_aligned =
		draft_piece(draft, anchor)->region.is_aligned = true;
	return true;
}
