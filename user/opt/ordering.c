// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/ordering.h"

enum progress {
	WAITING,
	UNDER_WAY,
	PLACED
};

struct mark {
	u16 cleared_for; /* 1 more than the range whose needs it was last searched for */
	u8 progress;
};

struct ordering {
	const struct region *region;
	struct plan *plan;
	struct flag_state *states;
	struct mark *marks;
	u16 *wanted; /* the order that was asked for */
	size_t placed;
	u16 open[CARRIER_SECOND + 1]; /* the range in each carrier, or NO_INDEX */
	bool is_second_clear, has_circle;
};

static void place(struct ordering *ordering, u16 index);

static bool has_open_range(const struct ordering *ordering)
{
	return (ordering->open[0] & ordering->open[1] & ordering->open[2]) != NO_INDEX;
}

static void close_ranges(struct ordering *ordering)
{
	for (size_t carrier = 0; carrier < ARRAY_SIZE(ordering->open); carrier++) {
		const struct flag_range *range =
			ordering->open[carrier] == NO_INDEX
				? NULL
				: &ordering->region->ranges.at[ordering->open[carrier]];

		if (range && range->members.count)
			place(ordering, *vec_last(&range->members));
	}
	ordering->has_circle |= has_open_range(ordering);
}

static void clear_way_to(struct ordering *ordering, u16 index, u16 range, u16 partner);

static void clear_way_from(struct ordering *ordering, u16 index, u16 range, u16 partner)
{
	const struct node *node = &ordering->region->nodes.at[index];

	for (size_t i = 0; i < node->operation.input_count; i++)
		clear_way_to(ordering,
			     ordering->region->values
				     .at[plan_input(ordering->region, ordering->plan, index, i)]
				     .node,
			     range, partner);
	vec_for_each(earlier, &node->predecessors)
		clear_way_to(ordering, *earlier, range, partner);
}

/* Places all that a range needs and that cannot stand inside it. */
static void clear_way_to(struct ordering *ordering, u16 index, u16 range, u16 partner)
{
	struct mark *mark = index == NO_INDEX ? NULL : &ordering->marks[index];
	const struct node *node;

	if (!mark || mark->progress == PLACED || mark->cleared_for == range + 1)
		return;
	mark->cleared_for = range + 1;
	node = &ordering->region->nodes.at[index];
	if (node->range == NO_INDEX ? node->clobbers_flags
				    : node->range != range && node->range != partner)
		place(ordering, index);
	else
		clear_way_from(ordering, index, range, partner);
}

static bool wants_own_carrier(const struct ordering *ordering, const struct flag_range *range)
{
	return range->can_choose_carrier &&
	       (ordering->plan->nodes[range->members.at[0]].wishes & WISH_OWN_CARRIER);
}

static void clear_way(struct ordering *ordering, u16 number)
{
	const struct region *region = ordering->region;
	const struct flag_range *range = &region->ranges.at[number];
	u16 partner = wants_own_carrier(ordering, range) && ordering->is_second_clear
			      ? ordering->open[CARRIER_FIRST]
			      : NO_INDEX;

	for (size_t i = 0; i < region->nodes.count && range->is_open_at_end; i++) {
		const struct node *node = &region->nodes.at[ordering->wanted[i]];

		if (node->range == NO_INDEX ? node->clobbers_flags : node->range != number)
			place(ordering, ordering->wanted[i]);
	}
	clear_way_to(ordering, *vec_last(&range->members), number, partner);
}

static void open_range(struct ordering *ordering, u16 number)
{
	bool has_own = wants_own_carrier(ordering, &ordering->region->ranges.at[number]);
	u8 carrier = has_own ? CARRIER_FIRST : CARRIER_USUAL;

	if (has_own && ordering->is_second_clear && ordering->open[CARRIER_FIRST] != NO_INDEX)
		carrier = CARRIER_SECOND;
	else
		close_ranges(ordering);
	ordering->states[ordering->placed].are_live = carrier == CARRIER_SECOND;
	ordering->states[ordering->placed].clears = ordering->is_second_clear =
		carrier == CARRIER_FIRST;
	ordering->open[carrier] = number;
}

static void append(struct ordering *ordering, u16 index)
{
	const struct node *node = &ordering->region->nodes.at[index];
	const struct flag_range *range =
		node->range == NO_INDEX ? NULL : &ordering->region->ranges.at[node->range];
	struct flag_state *state;

	if (range && index == range->members.at[0] && !range->is_open_at_start) {
		open_range(ordering, node->range);
	} else {
		if (!range && node->clobbers_flags)
			close_ranges(ordering);
		ordering->states[ordering->placed] =
			(struct flag_state){ has_open_range(ordering) };
	}
	state = &ordering->states[ordering->placed];
	state->carrier = CARRIER_USUAL;
	while (range && state->carrier < CARRIER_SECOND &&
	       ordering->open[state->carrier] != node->range)
		state->carrier++;
	if (range && index == *vec_last(&range->members) && !range->is_open_at_end)
		ordering->open[state->carrier] = NO_INDEX;
	ordering->plan->order[ordering->placed++] = index;
}

static bool is_deferred(const struct ordering *ordering, u16 index)
{
	return ordering->region->nodes.at[index].is_repeatable &&
	       (ordering->plan->nodes[index].wishes & WISH_DEFER);
}

/*
 * Returns whether a deferred one still waits. Those come last, as they would in a second repair,
 * so that a stored order gives the same code again.
 */
static bool place_needs(struct ordering *ordering, u16 index, bool takes_deferred)
{
	const struct region *region = ordering->region;
	const struct node *node = &region->nodes.at[index];
	size_t inputs = node->operation.input_count;
	bool any_waits = false;

	for (size_t i = 0; i < inputs + node->predecessors.count; i++) {
		u16 need = i < inputs
				   ? region->values.at[plan_input(region, ordering->plan, index, i)]
					     .node
				   : node->predecessors.at[i - inputs];
		bool waits;

		if (need == NO_INDEX || ordering->marks[need].progress == PLACED)
			continue;
		waits = !takes_deferred && is_deferred(ordering, need);
		any_waits |= waits;
		if (waits)
			place_needs(ordering, need, false);
		else
			place(ordering, need);
	}
	return any_waits;
}

static void place(struct ordering *ordering, u16 index)
{
	const struct region *region = ordering->region;
	const struct node *node = &region->nodes.at[index];

	if (ordering->marks[index].progress != WAITING) {
		ordering->has_circle |= ordering->marks[index].progress == UNDER_WAY;
		return;
	}
	ordering->marks[index].progress = UNDER_WAY;
	if (node->range != NO_INDEX && index == region->ranges.at[node->range].members.at[0] &&
	    !region->ranges.at[node->range].is_open_at_start)
		clear_way(ordering, node->range);
	if (place_needs(ordering, index, false))
		place_needs(ordering, index, true);
	append(ordering, index);
	ordering->marks[index].progress = PLACED;
}

bool ordering_repair(const struct region *region, struct plan *plan, struct flag_state *states)
{
	size_t count = region->nodes.count;
	struct ordering ordering = { region,
				     plan,
				     states,
				     xcalloc(count, sizeof(struct mark)),
				     xmemdup(plan->order, count * sizeof(u16)),
				     .open = { NO_INDEX, NO_INDEX, NO_INDEX } };

	if (region->ranges.count && region->ranges.at->is_open_at_start)
		ordering.open[CARRIER_USUAL] = 0;
	/* What is deferred waits until something needs it. */
	for (size_t i = 0; i < count; i++)
		if (!is_deferred(&ordering, ordering.wanted[i]))
			place(&ordering, ordering.wanted[i]);
	for (size_t i = 0; i < count && ordering.placed < count; i++)
		place(&ordering, ordering.wanted[i]);
	states[count] = (struct flag_state){ has_open_range(&ordering) };
	free(ordering.marks);
	free(ordering.wanted);
	return !ordering.has_circle;
}
