// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/induction.h"

#include "base/bitset.h"

static struct kin kin_of(const struct counted_loop *loop, struct descent descent)
{
	vec_for_each(induction, &loop->inductions)
		if (induction->value == descent.entry &&
		    (!descent.bytes || descent.bytes == induction->bytes))
			return (struct kin){ induction, descent.offset };
	return (struct kin){ 0 };
}

static void find_inductions(struct counted_loop *loop, u32 header)
{
	const struct region *region = loop->region;

	vec_for_each(entry, &region->entries) {
		struct descent lap = loop->descents.returning[entry->value];

		if (lap.entry == entry->value && lap.offset)
			*vec_add(&loop->inductions) = (struct induction){ entry->home, entry->value,
									  lap.bytes, lap.offset };
	}
	for (size_t i = 0; i < region->values.count; i++)
		if (loop->descents.of[header][i].is_reached)
			loop->kin[i] = kin_of(loop, loop->descents.of[header][i]);
}

location counted_loop_invariant(const struct counted_loop *loop, u16 value)
{
	vec_for_each(entry, &loop->region->entries)
		if (entry->value == value && loop->descents.returning[value].entry == value &&
		    !loop->descents.returning[value].bytes)
			return entry->home;
	return NOWHERE;
}

static enum condition mirrored(enum condition condition)
{
	switch (condition & ~1) {
	case IF_BELOW:
	case IF_NOT_ABOVE:
		return condition ^ IF_BELOW ^ IF_ABOVE;
	case IF_LESS:
	case IF_NOT_GREATER:
		return condition ^ IF_LESS ^ IF_GREATER;
	default:
		return condition;
	}
}

/* `test` comes with the condition under which the flags of `node` let the loop go on. */
static bool read_test(const struct counted_loop *loop, const struct node *node,
		      const struct descent *values, struct loop_test *test)
{
	struct plain plain = plain_recognise(&node->operation);
	bool is_mirrored = plain.kind == PLAIN_COMPARE && !kin_of(loop, values[node->inputs[0]]).of;

	if (plain.kind == PLAIN_COMPARE || plain.kind == PLAIN_COMPARE_CONSTANT) {
		test->counter = kin_of(loop, values[node->inputs[is_mirrored]]);
		test->condition = is_mirrored ? mirrored(test->condition) : test->condition;
		test->constant = plain.kind == PLAIN_COMPARE ? 0 : plain.constant;
	} else if (node_adds_constant(node) && (test->condition & ~1) != IF_BELOW &&
		   (test->condition & ~1) != IF_NOT_ABOVE) {
		test->counter = kin_of(loop, values[node->outputs[0]]);
		plain.bytes = node->operation.outputs->bytes;
	}
	if (plain.kind == PLAIN_COMPARE && !values[node->inputs[!is_mirrored]].bytes)
		test->bound =
			counted_loop_invariant(loop, values[node->inputs[!is_mirrored]].entry);
	if ((test->condition & ~1) == IF_NEGATIVE && plain.kind != PLAIN_COMPARE)
		test->condition ^= IF_NEGATIVE ^ IF_LESS;
	return test->counter.of && test->counter.of->bytes == plain.bytes &&
	       (plain.kind != PLAIN_COMPARE || test->bound != NOWHERE);
}

static bool are_same_test(const struct loop_test *a, const struct loop_test *b)
{
	return a->counter.of == b->counter.of && a->counter.offset == b->counter.offset &&
	       a->condition == b->condition && a->bound == b->bound && a->constant == b->constant;
}

static bool read_way_out(const struct draft *draft, struct counted_loop *loop, u32 index)
{
	const struct piece *piece = draft_piece(draft, index);
	const struct node *giver = region_flag_giver(&piece->region);
	bool goes_on = bitset_has(loop->members, piece->edges[SIDE_TARGET]);
	struct loop_test test = { .bound = NOWHERE };

	if (!piece_branches(piece) ||
	    (goes_on && bitset_has(loop->members, piece->edges[SIDE_NEXT])))
		return true;
	test.condition = piece_condition(piece) ^ !goes_on;
	if (!giver || !read_test(loop, giver, loop->descents.of[index], &test) ||
	    (loop->test.counter.of && !are_same_test(&loop->test, &test)))
		return false;
	loop->test = test;
	return true;
}

bool counted_loop_find(const struct draft *draft, u32 header, struct counted_loop *loop)
{
	const struct region *region = &draft->old->regions.at[header];
	bool counts = true;

	*loop = (struct counted_loop){ region, draft_find_loop(draft, header),
				       .kin = xcalloc(region->values.count, sizeof(struct kin)) };
	if (!loop->members || region_takes_flags(region) ||
	    !draft_loop_is_plain(draft, loop->members))
		return false;
	loop->descents = descents_find(draft, header, loop->members);
	find_inductions(loop, header);
	bitset_for_each(index, loop->members, bitset_words(draft->pieces.count))
		counts = counts && read_way_out(draft, loop, index);
	return counts && loop->test.counter.of;
}

static bool only_steers(const struct region *region, const struct node *test)
{
	for (const struct node *later = test; later <= vec_last(&region->nodes); later++)
		if (node_flags_read(later))
			return false;
	return true;
}

bool counted_loop_find_simple(const struct draft *draft, u32 region, struct counted_loop *loop)
{
	const struct piece *piece = draft_piece(draft, region);
	enum branch_side way_back = piece->edges[SIDE_TARGET] == region;

	*loop = (struct counted_loop){ 0 };
	if (piece->edges[way_back] != region || !counted_loop_find(draft, region, loop) ||
	    bitset_count(loop->members, bitset_words(draft->pieces.count)) > 1)
		return false;
	loop->way_back = way_back;
	loop->tester = region_flag_giver(loop->region);
	return only_steers(loop->region, loop->tester) &&
	       !region_takes_flags(&draft->old->regions.at[piece->edges[!way_back]]);
}

void counted_loop_free(struct counted_loop *loop)
{
	free(loop->members);
	descents_free(&loop->descents);
	vec_free(&loop->inductions);
	free(loop->kin);
}

bool counted_loop_only_counts(const struct counted_loop *loop, const struct node *node)
{
	return node->operation.output_count ? loop->kin[node->outputs[0]].of != NULL
					    : node == loop->tester;
}

const struct memory_operand *node_plain_address(const struct node *node)
{
	const struct operation *operation = &node->operation;

	if ((!operation->loads && !operation->stores) || operation->own->address.relocation ||
	    operation->own->address.is_on_stack ||
	    llabs(operation->own->address.offset) > 64 * MOST_OFFSET)
		return NULL;
	return &operation->own->address;
}
