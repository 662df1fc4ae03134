// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Unrolling a counted loop. A guard lets several iterations run without their tests while all of
 * those would send it round again. The loop itself then does the rest, which is never nothing. So
 * every trip count is right, and the accesses are the source's.
 */
#include "code/term.h"
#include "opt/induction.h"

#define MOST_UNROLLED_NODES 512
#define GUARD_SHARE 0.05

/* The guard passes while the counter is strictly short of the bound, moved towards it by `margin`.
 */
struct guard {
	bool rises, is_signed;
	u8 bytes;
	s64 margin; /* has the sign of the step */
};

static s64 extreme_of(const struct guard *guard)
{
	u64 ones = low_mask(8 * guard->bytes), top = ones ^ ones >> 1;

	return (s64)((guard->is_signed ? top : 0) ^ (guard->rises ? 0 : ones));
}

static bool plan_guard(const struct counted_loop *loop, u32 copies, struct guard *guard)
{
	const struct induction *counter = loop->counter.of;
	enum condition condition = loop->condition;
	s64 limit;
	bool wraps;

	*guard = (struct guard){ counter->step > 0, condition >= IF_LESS, counter->bytes,
				 loop->counter.offset + (copies - 1) * counter->step };
	limit = loop->constant - guard->margin;
	wraps = loop->bound == NOWHERE && (limit < 0) != (loop->constant < 0);
	guard->is_signed |= condition == IF_NOT_EQUAL && wraps;
	if (loop->counter.offset * counter->step < 0 || limit != (s32)limit ||
	    (wraps && !guard->is_signed))
		return false;
	/* The even ones hold while it is short of the bound, and the odd ones while it is beyond.
	 */
	return condition == IF_NOT_EQUAL ||
	       (condition % 2 != guard->rises &&
		(condition >= IF_LESS || condition / 2 == IF_BELOW / 2 ||
		 condition / 2 == IF_NOT_ABOVE / 2));
}

/* Where the limit would wrap round, it stops at the value that nothing is short of. */
static location add_limit(struct draft *draft, const struct counted_loop *loop,
			  const struct guard *guard)
{
	u16 extreme = draft_add(
		draft, (struct plain){ PLAIN_CONSTANT, guard->bytes, extreme_of(guard) }, 0, 0);
	u16 limit = draft_add(
		draft, (struct plain){ PLAIN_SUBTRACT_CONSTANT, guard->bytes, guard->margin },
		builder_read(&draft->builder, loop->bound), 0);

	return draft_keep(draft,
			  draft_add(draft,
				    (struct plain){ PLAIN_SELECT, guard->bytes,
						    .condition = guard->is_signed ? IF_OVERFLOW
								 : guard->rises	  ? IF_BELOW
										  : IF_NOT_BELOW },
				    limit, extreme));
}

static void add_guard(struct draft *draft, const struct counted_loop *loop,
		      const struct guard *guard, location limit)
{
	u16 counter = builder_read(&draft->builder, loop->counter.of->home);

	if (limit == NOWHERE)
		draft_add(draft,
			  (struct plain){ PLAIN_COMPARE_CONSTANT, guard->bytes,
					  loop->constant - guard->margin },
			  counter, 0);
	else
		draft_add(draft, (struct plain){ PLAIN_COMPARE, guard->bytes }, counter,
			  builder_read(&draft->builder, limit));
}

/* One iteration of the body. Induction variables keep their first values until the last is done. */
struct lap {
	const struct counted_loop *loop;
	struct transcript transcript;
	u32 number;
};

static s64 offset_of(const struct lap *lap, u16 value)
{
	struct kin kin = lap->loop->kin[value];

	return kin.offset + lap->number * kin.of->step;
}

static u16 first_value_of(const struct lap *lap, u16 value)
{
	return builder_read(&lap->transcript.draft->builder, lap->loop->kin[value].of->home);
}

static void make_value(struct lap *lap, u16 value)
{
	if (lap->loop->kin[value].of && lap->transcript.values[value] == NO_INDEX)
		lap->transcript.values[value] =
			draft_add(lap->transcript.draft,
				  (struct plain){ PLAIN_OFFSET, lap->loop->kin[value].of->bytes,
						  offset_of(lap, value) },
				  first_value_of(lap, value), 0);
}

/* An input of an address, whose constant part goes to the offset. */
static u16 address_part(struct lap *lap, const struct node *node, u8 input, s64 scale, s64 *offset)
{
	u16 value = input == REG_NONE ? NO_INDEX : node->inputs[input];

	if (value == NO_INDEX)
		return value;
	if (lap->loop->kin[value].of && lap->loop->kin[value].of->bytes == STACK_WORD) {
		*offset += scale * offset_of(lap, value);
		return first_value_of(lap, value);
	}
	make_value(lap, value);
	return lap->transcript.values[value];
}

static void add_node(struct lap *lap, const struct node *node)
{
	const struct memory_operand *address = node_plain_address(node);
	s64 offset = address ? address->offset : 0;
	u16 base, index;

	for (u8 i = 0; i < node->operation.input_count; i++)
		if (!address || (i != address->base && i != address->index))
			make_value(lap, node->inputs[i]);
	if (!address) {
		transcript_add(&lap->transcript, node);
		return;
	}
	base = address_part(lap, node, address->base, 1, &offset);
	index = address_part(lap, node, address->index, address->scale, &offset);
	transcript_add_at(&lap->transcript, node, base, index, address->scale, (s32)offset);
}

static void add_lap(struct draft *draft, const struct counted_loop *loop, u32 number)
{
	struct lap lap = { loop, transcript_begin(draft, loop->region), number };

	vec_for_each(induction, &loop->inductions)
		if (number)
			lap.transcript.values[induction->value] = NO_INDEX;
	vec_for_each(node, &loop->region->nodes)
		if (!counted_loop_only_counts(loop, node))
			add_node(&lap, node);
	vec_for_each(exit, &loop->region->exits)
		if (!loop->kin[exit->value].of || loop->kin[exit->value].of->home != exit->home)
			make_value(&lap, exit->value);
	vec_for_each(exit, &loop->region->exits)
		if (!loop->kin[exit->value].of || loop->kin[exit->value].of->home != exit->home)
			draft->builder.held[exit->home] = lap.transcript.values[exit->value];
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
		   const struct guard *guard, u32 copies)
{
	static const enum condition short_of[2][2] = { { IF_ABOVE, IF_GREATER },
						       { IF_BELOW, IF_LESS } };
	u64 *members = draft_find_loop(draft, region);
	u32 preheader = draft_add_preheader(draft, region, members),
	    test = draft_lead_to(draft, region);
	u32 body = add_body(draft, region, loop, copies);
	location limit;

	draft_open(draft, preheader);
	limit = loop->bound == NOWHERE ? NOWHERE : add_limit(draft, loop, guard);
	draft_close(draft, preheader);
	draft_open(draft, test);
	add_guard(draft, loop, guard, limit);
	draft_close(draft, test);
	draft_end_with_branch(draft, test, short_of[guard->rises][guard->is_signed], body);
	draft_piece(draft, test)->region.course.stride = loop->region->course.stride * (s32)copies;
	draft_piece(draft, test)->region.course.has_new_test = true;
	draft_piece(draft, test)->region.share = GUARD_SHARE * loop->region->share;
	draft_piece(draft, preheader)->edges[SIDE_NEXT] = test;
	draft_piece(draft, body)->edges[SIDE_NEXT] = test;
	draft_piece(draft, body)->edges[SIDE_TARGET] = 0;
	draft_place(draft, body, draft_position(draft, region));
	draft_place(draft, test, draft_position(draft, region));
	free(members);
}

bool draft_unroll(struct draft *draft, u32 region, u32 copies)
{
	struct counted_loop loop;
	struct guard guard;
	bool applies = counted_loop_find(draft, region, &loop) && !loop.region->is_remainder &&
		       copies * loop.region->nodes.count <= MOST_UNROLLED_NODES &&
		       plan_guard(&loop, copies, &guard);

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
