// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/lap.h"

struct lap lap_begin(struct draft *draft, const struct counted_loop *loop, u32 number)
{
	struct lap lap = { loop, transcript_begin(draft, loop->region), number };

	vec_for_each(induction, &loop->inductions)
		if (number)
			lap.transcript.values[induction->value] = NO_INDEX;
	return lap;
}

static s64 offset_of(const struct lap *lap, u16 value)
{
	struct kin kin = lap->loop->kin[value];

	return kin.offset + lap->number * kin.of->step;
}

static u16 first_value_of(const struct lap *lap, u16 value)
{
	return builder_read(&lap->transcript.draft->builder, lap->loop->kin[value].of->home);
}

u16 lap_value(struct lap *lap, u16 value)
{
	if (lap->loop->kin[value].of && lap->transcript.values[value] == NO_INDEX)
		lap->transcript.values[value] =
			draft_add(lap->transcript.draft,
				  (struct plain){ PLAIN_OFFSET, lap->loop->kin[value].of->bytes,
						  offset_of(lap, value) },
				  first_value_of(lap, value), 0);
	return lap->transcript.values[value];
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
	return lap_value(lap, value);
}

struct node *lap_add(struct lap *lap, const struct node *node)
{
	const struct memory_operand *address = node_plain_address(node);
	s64 offset = address ? address->offset : 0;
	u16 base, index;

	for (u8 i = 0; i < node->operation.input_count; i++)
		if (!address || (i != address->base && i != address->index))
			lap_value(lap, node->inputs[i]);
	if (!address)
		return transcript_add(&lap->transcript, node);
	base = address_part(lap, node, address->base, 1, &offset);
	index = address_part(lap, node, address->index, address->scale, &offset);
	return transcript_add_at(&lap->transcript, node, base, index, address->scale, (s32)offset);
}
