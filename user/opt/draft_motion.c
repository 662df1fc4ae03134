// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves of nodes from piece to piece: out of a loop, above a branch, and below one. */
#include "base/bitset.h"
#include "opt/shape_moves.h"

#define MOST_HOISTED 12

/* The nodes that leave a region. */
struct movers {
	const struct region *region;
	bool *moves;	     /* by node */
	location *crossings; /* by value: its temporary, or 0 */
};

static struct movers movers_of(const struct region *region)
{
	return (struct movers){ region, xcalloc(region->nodes.count, sizeof(bool)),
				xcalloc(region->values.count, sizeof(location)) };
}

static void movers_free(struct movers *movers)
{
	free(movers->moves);
	free(movers->crossings);
}

static bool moves_value(const struct movers *movers, u16 value)
{
	u16 node = movers->region->values.at[value].node;

	return node != NO_INDEX && movers->moves[node];
}

static bool is_bare(const struct node *node)
{
	return !node->operation.input_count && node_is_harmless(node);
}

/*
 * Takes what follows from the entries that are `available`, by value, and can run wherever `above`
 * does. It takes loads too that `sparing` leaves as they are, if that loop is given. Returns how
 * many those are, not counting constants.
 */
static size_t choose_early(const struct draft *draft, struct movers *movers,
			   const struct region *above, const bool *available, size_t most,
			   const u64 *sparing)
{
	size_t count = 0;

	vec_for_each(node, &movers->region->nodes) {
		bool moves = count < most && !node_uses_flags(node) &&
			     !node->operation.is_synthesised &&
			     (node_is_harmless(node) ||
			      (sparing && node_may_load_early(movers->region, node) &&
			       draft_loop_spares(draft, sparing, node)));

		for (size_t i = 0; i < node->operation.input_count; i++)
			moves &= available[node->inputs[i]] || moves_value(movers, node->inputs[i]);
		moves = moves && draft_can_run_in(draft, node, above);
		movers->moves[node - movers->region->nodes.at] = moves;
		count += moves && !is_bare(node);
	}
	return count;
}

/* Builds them into the open piece. Constants stay where they were too, unless they are taken. */
static void add_early(struct draft *draft, struct movers *movers, bool takes_constants)
{
	struct transcript transcript = transcript_begin(draft, movers->region);

	vec_for_each(node, &movers->region->nodes) {
		bool *moves = &movers->moves[node - movers->region->nodes.at];

		if (!*moves)
			continue;
		transcript_add(&transcript, node)->is_duplicate = true;
		*moves = takes_constants || !is_bare(node);
		for (size_t i = 0; i < node->operation.output_count && *moves; i++)
			movers->crossings[node->outputs[i]] =
				draft_keep(draft, transcript.values[node->outputs[i]]);
	}
	transcript_free(&transcript);
}

/* Builds either those that move or the others into the open piece. */
static struct transcript add_part(struct draft *draft, const struct movers *movers, bool moved)
{
	struct transcript transcript = transcript_begin(draft, movers->region);

	for (size_t i = 0; i < movers->region->values.count; i++)
		if (movers->crossings[i])
			transcript.values[i] = builder_read(&draft->builder, movers->crossings[i]);
	vec_for_each(node, &movers->region->nodes)
		if (movers->moves[node - movers->region->nodes.at] == moved)
			transcript_add(&transcript, node);
	return transcript;
}

static void leave_the_rest(struct draft *draft, u32 piece, const struct movers *movers)
{
	struct transcript transcript;

	draft_open(draft, piece);
	transcript = add_part(draft, movers, false);
	transcript_end(&transcript);
	draft_close(draft, piece);
}

/* By value. */
static bool *find_invariant_entries(const struct draft *draft, const struct region *region,
				    const u64 *loop)
{
	bool *is_invariant = xcalloc(region->values.count, sizeof(bool));

	vec_for_each(entry, &region->entries)
		is_invariant[entry->value] = true;
	bitset_for_each(index, loop, bitset_words(draft->pieces.count)) {
		const struct piece *piece = draft_piece(draft, index);

		vec_for_each(entry, &region->entries) {
			u16 left = region_exit(&piece->region, entry->home);

			is_invariant[entry->value] &=
				left == NO_INDEX ||
				left == region_entry(&piece->region, entry->home);
		}
	}
	return is_invariant;
}

static bool takes_any(const struct movers *movers, enum invariant_kind kind)
{
	vec_for_each(node, &movers->region->nodes)
		if (movers->moves[node - movers->region->nodes.at] &&
		    (kind == INVARIANT_LOADS ? !node_is_harmless(node)
					     : is_bare(node) == (kind == INVARIANT_CONSTANTS)))
			return true;
	return false;
}

/* An instruction that only one block shows the processor to have must stay behind its test. */
static bool shows_no_more(const struct region *region, const struct region *before)
{
	return !(region->features & ~before->features);
}

/* Only the header is sure to run, so only its loads may go. */
bool draft_hoist_invariants(struct draft *draft, u32 region, u32 kind)
{
	u32 header = draft_find_header(draft, region);
	const struct region *first = &draft->old->regions.at[header];
	u64 *loop = header ? draft_find_loop(draft, header) : NULL;
	struct movers movers = movers_of(&draft->old->regions.at[region]);
	bool applies = loop && draft_loop_is_plain(draft, loop) && !region_takes_flags(first) &&
		       shows_no_more(movers.region, first) &&
		       (kind != INVARIANT_LOADS || (region == header));
	bool *is_invariant = applies ? find_invariant_entries(draft, movers.region, loop) : NULL;

	if (applies)
		choose_early(draft, &movers, first, is_invariant, SIZE_MAX,
			     kind == INVARIANT_LOADS ? loop : NULL);
	applies = applies && takes_any(&movers, kind);
	if (applies) {
		u32 preheader = draft_add_preheader(draft, header, loop);

		draft_open(draft, preheader);
		add_early(draft, &movers, kind == INVARIANT_CONSTANTS);
		draft_close(draft, preheader);
		leave_the_rest(draft, region, &movers);
	}
	movers_free(&movers);
	free(is_invariant);
	free(loop);
	return applies;
}

bool draft_hoist(struct draft *draft, u32 region, u32 side)
{
	const struct region *above = &draft->old->regions.at[region];
	u32 next = draft_piece(draft, region)->edges[side];
	struct movers movers = movers_of(&draft->old->regions.at[next]);
	bool *is_entry = xcalloc(movers.region->values.count, sizeof(bool)), applies;

	vec_for_each(entry, &movers.region->entries)
		is_entry[entry->value] = true;
	applies = piece_branches(draft_piece(draft, region)) && next != region &&
		  draft_count_predecessors(draft, next) == 1 && region_can_retest(above) &&
		  shows_no_more(movers.region, above) &&
		  choose_early(draft, &movers, above, is_entry, MOST_HOISTED, NULL);
	if (applies) {
		struct transcript transcript, again;

		draft_open(draft, region);
		transcript = transcript_begin(draft, above);
		transcript_add_all_untested(&transcript);
		again = transcript;
		again.values = xmemdup(transcript.values, above->values.count * sizeof(u16));
		transcript_end(&transcript);
		add_early(draft, &movers, false);
		transcript_retest(&again);
		transcript_free(&again);
		draft_close(draft, region);
		leave_the_rest(draft, next, &movers);
		draft_piece(draft, next)->region.leans = true;
	}
	movers_free(&movers);
	free(is_entry);
	return applies;
}

/* Takes what only one way out needs. A load may go too, since it then runs less often. */
static bool choose_late(struct movers *movers, const struct region *other_way, bool may_take_loads)
{
	const struct region *region = movers->region;
	bool *stays = xcalloc(region->values.count, sizeof(bool)), has_any = false;

	vec_for_each(exit, &region->exits)
		stays[exit->value] |= region_entry(other_way, exit->home) != NO_INDEX;
	for (size_t i = region->nodes.count; i--;) {
		const struct node *node = &region->nodes.at[i];
		bool moves = !node_uses_flags(node) && node->operation.output_count &&
			     (node_is_harmless(node) ||
			      (may_take_loads && node->operation.algebra == ALGEBRA_LOAD &&
			       region->values.at[node->outputs[0]].use_count));

		for (size_t j = 0; j < node->operation.output_count; j++)
			moves &= !stays[node->outputs[j]];
		for (size_t j = 0; j < node->operation.input_count; j++)
			stays[node->inputs[j]] |= !moves;
		may_take_loads &= !node->operation.stores;
		has_any |= movers->moves[i] = moves;
	}
	free(stays);
	return has_any;
}

/* An entry that the region leaves in its home crosses there. */
static bool stays_at_home(const struct movers *movers, u16 value)
{
	vec_for_each(entry, &movers->region->entries) {
		u16 left = region_exit(movers->region, entry->home);

		if (entry->value == value)
			return left == NO_INDEX || left == value || moves_value(movers, left);
	}
	return false;
}

static void leave_for_later(struct draft *draft, u32 piece, struct movers *movers)
{
	struct transcript transcript;

	draft_open(draft, piece);
	transcript = add_part(draft, movers, false);
	vec_for_each(node, &movers->region->nodes) {
		for (size_t i = 0; i < node->operation.input_count; i++) {
			u16 value = node->inputs[i];

			if (movers->moves[node - movers->region->nodes.at] &&
			    !movers->crossings[value] && !moves_value(movers, value) &&
			    !stays_at_home(movers, value))
				movers->crossings[value] =
					draft_keep(draft, transcript.values[value]);
		}
	}
	transcript_end(&transcript);
	draft_close(draft, piece);
}

/* They go to a piece on the edge, which joins the successor unless others lead there too. */
bool draft_sink(struct draft *draft, u32 region, u32 side)
{
	const struct piece piece = *draft_piece(draft, region);
	u32 next = piece.edges[side], added;
	struct movers movers = movers_of(&draft->old->regions.at[region]);
	bool applies = piece_branches(&piece) && next != region && next != piece.edges[!side] &&
		       !region_takes_flags(&draft->old->regions.at[next]) &&
		       choose_late(&movers, &draft->old->regions.at[piece.edges[!side]],
				   !draft->old->options.ordered_memory);

	if (applies) {
		bool stands_before =
			draft_count_predecessors(draft, next) == 1 ||
			draft_position(draft, next) == draft_position(draft, region) + 1;
		struct transcript transcript;

		leave_for_later(draft, region, &movers);
		added = draft_lead_to(draft, next);
		draft_piece(draft, added)->region.leans = true;
		draft_piece(draft, region)->edges[side] = added;
		draft_place(draft, added,
			    stands_before ? draft_position(draft, next) : draft->order.count);
		draft_open(draft, added);
		transcript = add_part(draft, &movers, true);
		vec_for_each(exit, &movers.region->exits)
			if (moves_value(&movers, exit->value))
				draft->builder.held[exit->home] = transcript.values[exit->value];
		transcript_free(&transcript);
		draft_close(draft, added);
	}
	movers_free(&movers);
	return applies;
}
