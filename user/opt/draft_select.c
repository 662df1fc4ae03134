// SPDX-License-Identifier: GPL-2.0-or-later
/* From a branch to selects, and back. */
#include "base/bitset.h"
#include "opt/shape_moves.h"

#define MOST_ARM_NODES 16
#define MOST_SELECTS 8
#define MOST_SPLIT_NODES 200

/* The two ways from a branch to where they join. Either may have no piece. */
struct fork {
	u32 arms[SIDE_COUNT], join;
};

static bool is_arm(const struct draft *draft, u32 index, u32 head)
{
	const struct piece *piece = draft_piece(draft, index);

	if (index == head || piece->region.last || !piece->edges[SIDE_NEXT] ||
	    piece->edges[SIDE_NEXT] == index || piece->region.nodes.count > MOST_ARM_NODES ||
	    region_takes_flags(&piece->region) ||
	    (piece->region.features & ~draft_piece(draft, head)->region.features))
		return false;
	vec_for_each(node, &piece->region.nodes)
		if (!node_is_harmless(node) ||
		    !draft_can_run_in(draft, node, &draft_piece(draft, head)->region))
			return false;
	return true;
}

static bool find_fork(const struct draft *draft, u32 head, struct fork *fork)
{
	const u32 *edges = draft_piece(draft, head)->edges;
	u32 after[SIDE_COUNT];

	for (int side = 0; side < SIDE_COUNT; side++)
		after[side] = is_arm(draft, edges[side], head)
				      ? draft_piece(draft, edges[side])->edges[SIDE_NEXT]
				      : 0;
	*fork = (struct fork){ { edges[0], edges[1] }, after[0] == after[1] ? after[0] : 0 };
	for (int side = 0; side < SIDE_COUNT && !fork->join; side++) {
		if (after[side] != edges[!side])
			continue;
		fork->join = after[side];
		fork->arms[!side] = 0;
	}
	return fork->join && edges[0] != edges[1] &&
	       !region_takes_flags(&draft_piece(draft, fork->join)->region);
}

/* Gives what each entry of the join is after one arm. */
static void add_arm(struct draft *draft, const struct fork *fork, int side, u16 *results)
{
	const struct region *arm = &draft->old->regions.at[fork->arms[side]],
			    *join = &draft->old->regions.at[fork->join];
	struct transcript transcript = { 0 };

	if (fork->arms[side]) {
		transcript = transcript_begin(draft, arm);
		transcript_add_all(&transcript);
	}
	vec_for_each(entry, &join->entries)
		*results++ = fork->arms[side] ? transcript.values[region_exit(arm, entry->home)]
					      : builder_read(&draft->builder, entry->home);
	transcript_free(&transcript);
}

static bool add_selects(struct draft *draft, u32 head, const struct fork *fork)
{
	const struct region *above = &draft->old->regions.at[head],
			    *join = &draft->old->regions.at[fork->join];
	size_t count = join->entries.count, selects = 0, nodes;
	u16 *results = xcalloc(SIDE_COUNT * count, sizeof(u16));
	struct transcript transcript = transcript_begin(draft, above), again = transcript;

	transcript_add_all_untested(&transcript);
	again.values = xmemdup(transcript.values, above->values.count * sizeof(u16));
	transcript_end(&transcript);
	nodes = draft->builder.region->nodes.count;
	for (int side = 0; side < SIDE_COUNT; side++)
		add_arm(draft, fork, side, results + side * count);
	if (draft->builder.region->nodes.count > nodes)
		transcript_retest(&again);
	for (size_t i = 0; i < count; i++) {
		const struct value *value = &join->values.at[join->entries.at[i].value];
		struct plain select = { PLAIN_SELECT, value->bytes > 4 ? 8 : 4,
					.condition = piece_condition(draft_piece(draft, head)) };
		bool differs = results[i] != results[count + i];

		selects += !differs ? 0 : value->class ? MOST_SELECTS + 1 : 1;
		draft->builder.held[join->entries.at[i].home] =
			differs ? draft_add(draft, select, results[i], results[count + i])
				: results[i];
	}
	transcript_free(&again);
	free(results);
	return selects <= MOST_SELECTS;
}

bool draft_make_select(struct draft *draft, u32 region, u32 unused)
{
	struct piece *head = draft_piece(draft, region);
	struct fork fork;
	bool applies;

	if (!piece_branches(head) || !region_can_retest(&head->region) ||
	    !find_fork(draft, region, &fork))
		return false;
	draft_open(draft, region);
	applies = add_selects(draft, region, &fork);
	draft_close(draft, region);
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct region *arm = &draft_piece(draft, fork.arms[side])->region;

		if (!fork.arms[side])
			continue;
		draft_join_courses(draft, &head->region.course, &arm->course, false);
		head->region.share += arm->share;
	}
	head->region.last = NULL;
	head->region.is_inverted = false;
	head->edges[SIDE_NEXT] = fork.join;
	head->edges[SIDE_TARGET] = 0;
	return applies;
}

/* Follows what depends on a select through one region. True if an address does. */
static bool spread(const struct region *region, const struct node *select, u64 *homes)
{
	bool *depends = xcalloc(region->values.count, sizeof(bool)), shows = false;

	vec_for_each(entry, &region->entries)
		depends[entry->value] = bitset_has(homes, entry->home);
	vec_for_each(node, &region->nodes) {
		const struct operation *operation = &node->operation;
		bool own = node == select;

		for (u8 i = 0; i < operation->input_count; i++) {
			own |= depends[node->inputs[i]];
			shows |= depends[node->inputs[i]] &&
				 (operation->loads || operation->stores) &&
				 (i == operation->own->address.base ||
				  i == operation->own->address.index);
		}
		for (size_t i = 0; i < operation->output_count; i++)
			depends[node->outputs[i]] = own;
	}
	vec_for_each(exit, &region->exits) {
		if (depends[exit->value])
			bitset_add(homes, exit->home);
		else
			bitset_remove(homes, exit->home);
	}
	free(depends);
	return shows;
}

/*
 * The constant-time rule: a select may become a branch only where its loop gives the choice away
 * already, by making an address of the result. A branch on it may be a check that never fails.
 */
static bool is_given_away(const struct draft *draft, u32 region, const struct node *select)
{
	u32 header = draft_find_header(draft, region);
	u64 *loop = header ? draft_find_loop(draft, header) : NULL;
	size_t words = bitset_words(draft->old->location_end);
	u64 *entering = xcalloc((draft->pieces.count + 1) * words, sizeof(u64));
	u64 *homes = entering + draft->pieces.count * words;
	size_t known = SIZE_MAX;
	bool shows = false;

	while (loop && !shows && known != bitset_count(entering, draft->pieces.count * words)) {
		known = bitset_count(entering, draft->pieces.count * words);
		bitset_for_each(index, loop, bitset_words(draft->pieces.count)) {
			const struct piece *piece = draft_piece(draft, index);

			memcpy(homes, entering + index * words, words * sizeof(u64));
			shows |= spread(&piece->region, select, homes);
			for (int side = 0; side < SIDE_COUNT; side++)
				if (!piece->region.last || piece_branches(piece))
					bitset_unite(entering + piece->edges[side] * words, homes,
						     words);
		}
	}
	free(entering);
	free(loop);
	return shows;
}

static bool is_select(const struct node *node)
{
	return plain_recognise(&node->operation).kind == PLAIN_SELECT;
}

static bool tests_the_same(const struct node *node, const struct node *select)
{
	return is_select(node) &&
	       !memcmp(node->flag_sources, select->flag_sources, sizeof(node->flag_sources)) &&
	       plain_recognise(&node->operation).condition / 2 ==
		       plain_recognise(&select->operation).condition / 2;
}

/* The first of each run of the source's selects on one condition counts. */
static const struct node *find_select(const struct region *region, u32 which)
{
	const struct node *last = NULL;

	vec_for_each(node, &region->nodes) {
		if (!is_select(node) || node->operation.is_synthesised ||
		    (last && tests_the_same(node, last)))
			continue;
		if (!which--)
			return node;
		last = node;
	}
	return NULL;
}

static bool is_needed_from(const struct region *region, const struct node *first, u16 value)
{
	for (const struct node *node = first; node <= vec_last(&region->nodes); node++)
		for (size_t i = 0; i < node->operation.input_count; i++)
			if (node->inputs[i] == value)
				return true;
	vec_for_each(exit, &region->exits)
		if (exit->value == value)
			return true;
	return false;
}

/* What crosses the new branch does so in the source's register, unless another value has that. */
static void add_head(struct draft *draft, const struct region *region, const struct node *select,
		     location *crossings)
{
	struct transcript transcript = transcript_begin(draft, region);
	regset free = draft->old->dialect.registers;

	vec_for_each(entry, &region->entries)
		if (!is_slot(entry->home) && is_needed_from(region, select, entry->value))
			free &= ~REG(entry->home);
	for (const struct node *node = region->nodes.at; node < select; node++) {
		transcript_add(&transcript, node);
		for (size_t i = 0; i < node->operation.output_count; i++) {
			u16 value = node->outputs[i];
			u8 reg = node->operation.outputs[i].reg;

			if (!is_needed_from(region, select, value))
				continue;
			crossings[value] =
				reg < REG_LIMIT && (free & REG(reg))
					? reg
					: draft_temporary(draft, region->values.at[value].class);
			free &= is_slot(crossings[value]) ? free : ~REG(reg);
		}
	}
	for (size_t i = 0; i < region->values.count; i++)
		if (crossings[i] != NOWHERE)
			draft->builder.held[crossings[i]] = transcript.values[i];
	transcript_free(&transcript);
}

static void add_tail(struct draft *draft, const struct region *region, const struct node *select,
		     const location *crossings, enum condition holding)
{
	struct transcript transcript = transcript_begin(draft, region);

	for (size_t i = 0; i < region->values.count; i++)
		if (crossings[i] != NOWHERE)
			transcript.values[i] = builder_read(&draft->builder, crossings[i]);
	for (const struct node *node = select; node <= vec_last(&region->nodes); node++) {
		struct plain plain = plain_recognise(&node->operation);

		if (tests_the_same(node, select))
			transcript.values[node->outputs[0]] = draft_add(
				draft, (struct plain){ PLAIN_COPY, plain.bytes },
				transcript.values[node->inputs[plain.condition == holding]], 0);
		else
			transcript_add(&transcript, node);
	}
	transcript_end(&transcript);
}

/* All that follows the select is there twice, so that neither way has to jump back. */
bool draft_make_branch(struct draft *draft, u32 region, u32 which)
{
	const struct region *old = &draft->old->regions.at[region];
	const struct node *select = find_select(old, which);
	const struct piece *piece = draft_piece(draft, region);
	enum condition condition;
	location *crossings;
	u32 tails[SIDE_COUNT];

	if (!select || old->nodes.count > MOST_SPLIT_NODES ||
	    (piece->region.last && !piece_branches(piece)) || !is_given_away(draft, region, select))
		return false;
	condition = plain_recognise(&select->operation).condition;
	crossings = xcalloc(old->values.count, sizeof(location));
	memset(crossings, 0xff, old->values.count * sizeof(location));
	draft_piece(draft, region)->region.share /= 3;
	draft_open(draft, region);
	add_head(draft, old, select, crossings);
	draft_close(draft, region);
	for (int side = SIDE_COUNT; side--;) {
		tails[side] = draft_copy(draft, region);
		draft_piece(draft, tails[side])->region.course =
			(struct course){ NO_BLOCK, .has_new_test = old->course.has_new_test };
		draft_open(draft, tails[side]);
		add_tail(draft, old, select, crossings, condition ^ !side);
		draft_close(draft, tails[side]);
		draft_place(draft, tails[side], draft_position(draft, region) + 1);
	}
	draft_piece(draft, region)->region.course.has_new_test = false;
	draft_end_with_branch(draft, region, condition, tails[SIDE_TARGET]);
	draft_piece(draft, region)->edges[SIDE_NEXT] = tails[SIDE_NEXT];
	free(crossings);
	return true;
}
