// SPDX-License-Identifier: GPL-2.0-or-later
/* The parallel move at a region's end, which puts each value in its port's place. */
#include "opt/allocation.h"

/* Its slots stay as they are, since one may be a port. */
static void count_done(struct allocator *allocator, u16 value)
{
	struct life *life = &allocator->lives[value];

	if (--life->exits_left)
		return;
	allocator->occupied &= ~(life->registers & ~allocator->locked);
	life->registers &= allocator->locked;
	if (life->backup != NOWHERE && is_slot(life->backup) && !allocator->is_done[life->backup])
		allocator->holders[life->backup] = NO_INDEX;
}

static void fill_slot(struct allocator *allocator, u16 value, location slot, u8 bytes)
{
	u16 blocker = allocator->holders[slot];

	if (blocker != NO_INDEX && blocker != value && allocator->lives[blocker].backup == slot) {
		allocation_bring(allocator, blocker, UINT64_MAX);
		allocator->lives[blocker].backup = NOWHERE;
		allocator->locked = 0;
	}
	if (blocker != value || allocator->stored_bytes[slot] < bytes) {
		allocator->holders[slot] = value;
		allocation_bring(allocator, value, UINT64_MAX);
		allocation_store(allocator, value, slot, bytes);
		allocator->locked = 0;
	}
	allocator->is_done[slot] = true;
	count_done(allocator, value);
}

/* Those whose slot is empty go first, as each may empty another. */
static void fill_slots(struct allocator *allocator)
{
	const struct region *region = allocator->region;
	const struct bundle *bundle = &allocator->graph->bundles.at[region->bundle_out];

	for (int pass = 0; pass < 2; pass++) {
		vec_for_each(binding, &region->exits) {
			location place = allocator->candidate->places[binding->port];

			if (is_slot(place) && !allocator->is_done[place] &&
			    (pass || allocator->holders[place] == NO_INDEX ||
			     allocator->holders[place] == binding->value))
				fill_slot(
					allocator, binding->value, place,
					bundle->ports.at[binding->port - bundle->first_port].bytes);
		}
	}
}

static void fill_register(struct allocator *allocator, u16 value, u8 reg)
{
	if (!(allocator->lives[value].registers & BIT(reg))) {
		allocation_vacate(allocator, reg);
		allocation_fetch(allocator, value, reg);
		allocation_hold(allocator, value, reg);
	}
	allocator->locked |= BIT(reg);
	count_done(allocator, value);
}

static void fill_registers(struct allocator *allocator)
{
	u16 wanted[MOST_REGISTERS];
	u64 pending = 0;

	vec_for_each(binding, &allocator->region->exits) {
		location place = allocator->candidate->places[binding->port];

		if (is_slot(place))
			continue;
		wanted[place] = binding->value;
		if (allocator->lives[binding->value].registers & BIT(place))
			fill_register(allocator, binding->value, place);
		else
			pending |= BIT(place);
	}
	while (pending) {
		u64 before = pending;

		mask_for_each(reg, before) {
			if ((allocator->occupied & BIT(reg)) &&
			    allocator->lives[allocator->holders[reg]].registers == BIT(reg))
				continue;
			fill_register(allocator, wanted[reg], reg);
			pending &= ~BIT(reg);
		}
		if (pending != before)
			continue;
		/* A circle. */
		before = allocator->locked;
		allocator->locked |= pending;
		allocation_move_away(allocator, __builtin_ctzll(pending));
		allocator->locked = before;
	}
}

void allocation_write_exits(struct allocator *allocator)
{
	allocator->locked = 0;
	fill_slots(allocator);
	fill_registers(allocator);
}
