// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merging a loop's induction variables into one counter that ends at zero. Each becomes a base that
 * never changes, plus a multiple of the counter. That is exact in arithmetic that wraps.
 */
#include "opt/induction.h"
#include "opt/shape_moves.h"

/* base + index * scale, each by its value in the old loop, as it is where the counter is zero. */
struct base {
	u16 base, index;
	u8 scale;
	location temporary;
};

struct rebaser {
	struct draft *draft;
	struct counted_loop loop;
	s64 step;
	location counter;
	VEC(struct base) bases;
	struct transcript transcript;
};

/* How many times as fast as the counter a value goes, or 0 if it is not merged. */
static s64 pace_of(const struct rebaser *rebaser, u16 value)
{
	const struct induction *induction = value == NO_INDEX ? NULL : rebaser->loop.kin[value].of;

	return induction && induction->bytes == STACK_WORD && !(induction->step % rebaser->step) &&
			       plain_can_scale(induction->step / rebaser->step)
		       ? induction->step / rebaser->step
		       : 0;
}

static s64 offset_of(const struct rebaser *rebaser, u16 value)
{
	return pace_of(rebaser, value) ? rebaser->loop.kin[value].offset : 0;
}

static u16 root_of(const struct rebaser *rebaser, u16 value)
{
	return pace_of(rebaser, value) ? rebaser->loop.kin[value].of->value : value;
}

static u16 read_base(struct rebaser *rebaser, u16 base, u16 index, u8 scale)
{
	struct base wanted = { root_of(rebaser, base), root_of(rebaser, index), scale };

	vec_for_each(known, &rebaser->bases)
		if (known->base == wanted.base && known->index == wanted.index &&
		    known->scale == scale)
			return builder_read(&rebaser->draft->builder, known->temporary);
	wanted.temporary = draft_temporary(rebaser->draft, 0);
	vec_push(&rebaser->bases, wanted);
	return builder_read(&rebaser->draft->builder, wanted.temporary);
}

static u16 read_counter(const struct rebaser *rebaser)
{
	return builder_read(&rebaser->draft->builder, rebaser->counter);
}

static u16 compute(struct rebaser *rebaser, u16 value, s64 extra)
{
	u16 base = read_base(rebaser, value, NO_INDEX, 1);

	return draft_add(rebaser->draft,
			 (struct plain){ PLAIN_SCALED_SUM, STACK_WORD,
					 offset_of(rebaser, value) + extra,
					 pace_of(rebaser, value) },
			 base, read_counter(rebaser));
}

static void make_value(struct rebaser *rebaser, u16 value)
{
	if (rebaser->transcript.values[value] == NO_INDEX)
		rebaser->transcript.values[value] = compute(rebaser, value, 0);
}

static bool is_predictable(const struct rebaser *rebaser, u16 value)
{
	return value == NO_INDEX || pace_of(rebaser, value) ||
	       counted_loop_invariant(&rebaser->loop, value) != NOWHERE;
}

static void add_node(struct rebaser *rebaser, const struct node *node)
{
	const struct memory_operand *address = node_plain_address(node);
	u16 base = address && address->base != REG_NONE ? node->inputs[address->base] : NO_INDEX;
	u16 index = address && address->index != REG_NONE ? node->inputs[address->index] : NO_INDEX;
	s64 pace = address ? pace_of(rebaser, base) + address->scale * pace_of(rebaser, index) : 0;
	bool is_rebased = base != NO_INDEX && plain_can_scale(pace) &&
			  is_predictable(rebaser, base) && is_predictable(rebaser, index);
	u16 start;

	for (u8 i = 0; i < node->operation.input_count; i++)
		if (!is_rebased || (i != address->base && i != address->index))
			make_value(rebaser, node->inputs[i]);
	if (!is_rebased) {
		transcript_add(&rebaser->transcript, node);
		return;
	}
	start = read_base(rebaser, base, index, address->scale);
	transcript_add_at(&rebaser->transcript, node, start, read_counter(rebaser), pace,
			  (s32)(address->offset + offset_of(rebaser, base) +
				address->scale * offset_of(rebaser, index)));
}

/* Otherwise only what follows the loop needs it. */
static bool is_needed_in_loop(const struct rebaser *rebaser, const struct binding *exit)
{
	return !pace_of(rebaser, exit->value) ||
	       (rebaser->loop.kin[exit->value].of->home != exit->home &&
		region_entry(rebaser->loop.region, exit->home) != NO_INDEX);
}

static void add_loop(struct rebaser *rebaser)
{
	const struct region *region = rebaser->loop.region;
	struct builder *builder = &rebaser->draft->builder;

	rebaser->transcript = transcript_begin(rebaser->draft, region);
	for (size_t i = 0; i < region->values.count; i++)
		if (pace_of(rebaser, i))
			rebaser->transcript.values[i] = NO_INDEX;
	vec_for_each(node, &region->nodes)
		if (node->operation.output_count ? !pace_of(rebaser, node->outputs[0])
						 : node != rebaser->loop.tester)
			add_node(rebaser, node);
	vec_for_each(exit, &region->exits)
		if (is_needed_in_loop(rebaser, exit))
			make_value(rebaser, exit->value);
	builder->held[rebaser->counter] = draft_add(
		rebaser->draft, (struct plain){ PLAIN_ADD_CONSTANT, STACK_WORD, rebaser->step },
		read_counter(rebaser), 0);
	vec_for_each(exit, &region->exits)
		if (is_needed_in_loop(rebaser, exit))
			builder->held[exit->home] = rebaser->transcript.values[exit->value];
	transcript_free(&rebaser->transcript);
}

/* The counter has by then taken one more step. */
static void add_way_out(struct rebaser *rebaser)
{
	vec_for_each(exit, &rebaser->loop.region->exits)
		if (!is_needed_in_loop(rebaser, exit))
			rebaser->draft->builder.held[exit->home] =
				compute(rebaser, exit->value,
					-pace_of(rebaser, exit->value) * rebaser->step);
}

static u16 value_at_zero(struct rebaser *rebaser, u16 value, u16 distance)
{
	u16 first = rebaser->transcript.values[value];

	return pace_of(rebaser, value)
		       ? draft_add(rebaser->draft,
				   (struct plain){ PLAIN_SCALED_SUM, STACK_WORD,
						   .scale = pace_of(rebaser, value) },
				   first, distance)
		       : first;
}

static void add_way_in(struct rebaser *rebaser)
{
	const struct counted_loop *loop = &rebaser->loop;
	struct draft *draft = rebaser->draft;
	const struct plain subtract = { PLAIN_SUBTRACT, STACK_WORD };
	u16 first, bound, distance;

	rebaser->transcript = transcript_begin(draft, loop->region);
	first = rebaser->transcript.values[loop->test.counter.of->value];
	if (loop->test.counter.offset != rebaser->step)
		first = draft_add(draft,
				  (struct plain){ PLAIN_OFFSET, STACK_WORD,
						  loop->test.counter.offset - rebaser->step },
				  first, 0);
	bound = loop->test.bound == NOWHERE ? draft_add(draft,
							(struct plain){ PLAIN_CONSTANT, STACK_WORD,
									loop->test.constant },
							0, 0)
					    : builder_read(&draft->builder, loop->test.bound);
	distance = draft_add(draft, subtract, bound, first);
	vec_for_each(base, &rebaser->bases) {
		u16 sum = value_at_zero(rebaser, base->base, distance);

		if (base->index != NO_INDEX)
			sum = draft_add(draft,
					(struct plain){ PLAIN_SCALED_SUM, STACK_WORD,
							.scale = base->scale },
					sum, value_at_zero(rebaser, base->index, distance));
		draft->builder.held[base->temporary] = sum;
	}
	draft->builder.held[rebaser->counter] = draft_add(draft, subtract, first, bound);
	transcript_free(&rebaser->transcript);
}

static void build(struct rebaser *rebaser, u32 piece, void (*add)(struct rebaser *rebaser))
{
	draft_open(rebaser->draft, piece);
	add(rebaser);
	draft_close(rebaser->draft, piece);
}

static void rebase(struct rebaser *rebaser, u32 region)
{
	struct draft *draft = rebaser->draft;
	enum branch_side out = !rebaser->loop.way_back;
	u32 way_in = draft_add_preheader(draft, region, rebaser->loop.members);
	u32 way_out = draft_lead_to(draft, draft_piece(draft, region)->edges[out]);

	rebaser->counter = draft_temporary(draft, 0);
	build(rebaser, region, add_loop);
	build(rebaser, way_out, add_way_out);
	build(rebaser, way_in, add_way_in);
	draft_piece(draft, region)->edges[out] = way_out;
	draft_piece(draft, region)->region.course.stride = (s32)rebaser->step;
	draft_piece(draft, region)->region.course.has_new_test = true;
	draft_piece(draft, way_out)->region.leans = true;
	draft_place(draft, way_out, draft_position(draft, region) + 1);
}

/* It must save the comparison, or an addition. */
static bool is_worthwhile(const struct rebaser *rebaser)
{
	size_t merged = 0;

	vec_for_each(induction, &rebaser->loop.inductions)
		merged += !!pace_of(rebaser, induction->value);
	return pace_of(rebaser, rebaser->loop.test.counter.of->value) &&
	       (merged > 1 || !rebaser->loop.tester->operation.output_count);
}

bool draft_merge_inductions(struct draft *draft, u32 region, u32 unused)
{
	struct rebaser rebaser = { draft };
	bool applies = counted_loop_find_simple(draft, region, &rebaser.loop) &&
		       rebaser.loop.test.condition == IF_NOT_EQUAL &&
		       !rebaser.loop.region->course.stride && !rebaser.loop.region->is_remainder;

	rebaser.step = applies ? rebaser.loop.test.counter.of->step : 0;
	applies = applies && is_worthwhile(&rebaser);
	if (applies)
		rebase(&rebaser, region);
	counted_loop_free(&rebaser.loop);
	vec_free(&rebaser.bases);
	return applies;
}
