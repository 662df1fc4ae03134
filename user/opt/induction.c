// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/induction.h"

/* With this, no offset that unrolling makes leaves 32 bits. */
#define MOST_OFFSET ((s64)BIT(20))

static bool adds_constant(const struct node *node)
{
	const struct operation *operation = &node->operation;

	return operation->algebra == ALGEBRA_SUM && operation->input_count == 1 &&
	       operation->factors[0] == 1 && !operation->is_synthesised &&
	       llabs((s32)operation->constant) < MOST_OFFSET;
}

/* The value that another is a constant away from, in steps of one width. */
static u16 trace_back(const struct counted_loop *loop, u16 value, u8 bytes, s64 *offset)
{
	const struct region *region = loop->region;

	for (*offset = 0; region->values.at[value].node != NO_INDEX;) {
		const struct node *node = &region->nodes.at[region->values.at[value].node];

		if (!adds_constant(node) || node->operation.outputs->bytes != bytes ||
		    node->is_kept || (node->flags_needed && node != loop->test) ||
		    llabs(*offset) > MOST_OFFSET)
			break;
		*offset += (s32)node->operation.constant;
		value = node->inputs[0];
	}
	return value;
}

static void find_inductions(struct counted_loop *loop)
{
	const struct region *region = loop->region;
	s64 offset;

	vec_for_each(entry, &region->entries) {
		u16 left = region_exit(region, entry->home);
		u8 bytes = left == NO_INDEX ? 0 : region->values.at[left].bytes;

		if (bytes && trace_back(loop, left, bytes, &offset) == entry->value && offset)
			*vec_add(&loop->inductions) =
				(struct induction){ entry->home, entry->value, bytes, offset };
	}
	vec_for_each(induction, &loop->inductions)
		for (size_t i = 0; i < region->values.count; i++)
			if (trace_back(loop, i, induction->bytes, &offset) == induction->value)
				loop->kin[i] = (struct kin){ induction, offset };
}

location counted_loop_invariant(const struct counted_loop *loop, u16 value)
{
	vec_for_each(entry, &loop->region->entries)
		if (entry->value == value && region_exit(loop->region, entry->home) == value)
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

static bool read_test(struct counted_loop *loop)
{
	const struct node *test = loop->test;
	struct plain plain = plain_recognise(&test->operation);
	bool is_mirrored = plain.kind == PLAIN_COMPARE && !loop->kin[test->inputs[0]].of;

	loop->bound = NOWHERE;
	if (plain.kind == PLAIN_COMPARE || plain.kind == PLAIN_COMPARE_CONSTANT) {
		loop->counter = loop->kin[test->inputs[is_mirrored]];
		loop->condition = is_mirrored ? mirrored(loop->condition) : loop->condition;
		loop->constant = plain.kind == PLAIN_COMPARE ? 0 : plain.constant;
	} else if (adds_constant(test) && (loop->condition & ~1) != IF_BELOW &&
		   (loop->condition & ~1) != IF_NOT_ABOVE) {
		loop->counter = loop->kin[test->outputs[0]];
		plain.bytes = test->operation.outputs->bytes;
	}
	if (plain.kind == PLAIN_COMPARE)
		loop->bound = counted_loop_invariant(loop, test->inputs[!is_mirrored]);
	if ((loop->condition & ~1) == IF_NEGATIVE && plain.kind != PLAIN_COMPARE)
		loop->condition ^= IF_NEGATIVE ^ IF_LESS;
	return loop->counter.of && loop->counter.of->bytes == plain.bytes &&
	       (plain.kind != PLAIN_COMPARE || loop->bound != NOWHERE);
}

static bool only_steers(const struct region *region, const struct node *test)
{
	for (const struct node *later = test; later <= vec_last(&region->nodes); later++)
		if (node_flags_read(later))
			return false;
	return true;
}

bool counted_loop_find(const struct draft *draft, u32 region, struct counted_loop *loop)
{
	const struct piece *piece = draft_piece(draft, region);
	enum branch_side way_back = piece->edges[SIDE_TARGET] == region;
	const struct region *old = &draft->old->regions.at[region];

	*loop = (struct counted_loop){ old, .kin = xcalloc(old->values.count, sizeof(struct kin)),
				       way_back, region_flag_giver(old) };
	if (!piece_branches(piece) || piece->edges[way_back] != region ||
	    piece->edges[!way_back] == region || !loop->test || !only_steers(old, loop->test) ||
	    region_takes_flags(old) ||
	    region_takes_flags(&draft->old->regions.at[piece->edges[!way_back]]))
		return false;
	loop->condition = piece_condition(piece) ^ !way_back;
	find_inductions(loop);
	return read_test(loop);
}

void counted_loop_free(struct counted_loop *loop)
{
	vec_free(&loop->inductions);
	free(loop->kin);
}

bool counted_loop_only_counts(const struct counted_loop *loop, const struct node *node)
{
	return node->operation.output_count ? loop->kin[node->outputs[0]].of != NULL
					    : node == loop->test;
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
