// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/descent.h"

#include "base/bitset.h"

static const struct descent unknown = { true, NO_INDEX };

bool node_adds_constant(const struct node *node)
{
	const struct operation *operation = &node->operation;

	return operation->algebra == ALGEBRA_SUM && operation->input_count == 1 &&
	       operation->factors[0] == 1 && !operation->is_synthesised &&
	       llabs((s32)operation->constant) < MOST_OFFSET;
}

/* One that has another job is not followed, so that moves may drop all that are. */
static struct descent descend(const struct region *region, const struct node *node,
			      const struct descent *values)
{
	struct descent from = node_adds_constant(node) ? values[node->inputs[0]] : unknown;
	u8 bytes = node->operation.outputs->bytes;

	if (from.entry == NO_INDEX || (from.bytes && from.bytes != bytes) || node->is_kept ||
	    (node->flags_needed && node != region_flag_giver(region)) ||
	    llabs(from.offset) > MOST_OFFSET)
		return unknown;
	return (struct descent){ true, from.entry, bytes,
				 from.offset + (s32)node->operation.constant };
}

/* Returns whether it has changed. */
static bool meet(struct descent *known, struct descent other)
{
	if (known->is_reached && (known->entry == NO_INDEX ||
				  (known->entry == other.entry && known->bytes == other.bytes &&
				   known->offset == other.offset)))
		return false;
	*known = known->is_reached ? unknown : other;
	return true;
}

static bool hand_on(const struct region *from, const struct descent *values,
		    const struct region *to, struct descent *arriving)
{
	bool has_changed = false;

	vec_for_each(entry, &to->entries) {
		u16 left = region_exit(from, entry->home);

		has_changed |=
			meet(&arriving[entry->value], left == NO_INDEX ? unknown : values[left]);
	}
	return has_changed;
}

static void follow(const struct draft *draft, const struct descents *descents, u32 header,
		   u32 index)
{
	const struct piece *piece = draft_piece(draft, index);
	struct descent *values = descents->of[index];

	vec_for_each(node, &piece->region.nodes)
		for (size_t i = 0; i < node->operation.output_count; i++)
			values[node->outputs[i]] = descend(&piece->region, node, values);
	for (int side = 0; side < SIDE_COUNT; side++) {
		u32 next = piece->edges[side];

		if (descents->of[next] &&
		    hand_on(&piece->region, values, &draft_piece(draft, next)->region,
			    next == header ? descents->returning : descents->of[next]) &&
		    next != header)
			follow(draft, descents, header, next);
	}
}

struct descents descents_find(const struct draft *draft, u32 header, const u64 *members)
{
	const struct region *first = &draft_piece(draft, header)->region;
	struct descents descents = { xcalloc(draft->pieces.count, sizeof(struct descent *)),
				     xcalloc(first->values.count, sizeof(struct descent)),
				     draft->pieces.count };

	bitset_for_each(index, members, bitset_words(draft->pieces.count))
		descents.of[index] = xcalloc(draft_piece(draft, index)->region.values.count + 1,
					     sizeof(struct descent));
	vec_for_each(entry, &first->entries)
		descents.of[header][entry->value] = (struct descent){ true, entry->value };
	follow(draft, &descents, header, header);
	return descents;
}

void descents_free(struct descents *descents)
{
	for (size_t i = 0; i < descents->count; i++)
		free(descents->of[i]);
	free(descents->of);
	free(descents->returning);
}
