// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/lowering.h"

#include "opt/allocation.h"
#include "target/target.h"

/* A frame has slots in steps of this many, so that most changes leave it as it is. */
#define SLOT_STEP 4
#define MOST_PASSES 4

struct lowering {
	struct allocator allocator;
	VEC(struct flag_state) flags;
	VEC(struct life) lives;
	VEC(u16) overwritten_at;
};

struct lowering *lowering_create(void)
{
	struct lowering *lowering = xcalloc(1, sizeof(*lowering));

	lowering->allocator.location_end = MOST_LOCATIONS;
	return lowering;
}

void lowering_free(struct lowering *lowering)
{
	vec_free(&lowering->allocator.uses);
	vec_free(&lowering->flags);
	vec_free(&lowering->lives);
	vec_free(&lowering->overwritten_at);
	free(lowering);
}

static void reset(struct lowering *lowering, const struct region *region, struct plan *plan)
{
	struct allocator *allocator = &lowering->allocator;
	struct code *code = &plan->code;

	allocator->region = region;
	allocator->plan = plan;
	allocator->flags = vec_reserve(&lowering->flags, region->nodes.count + 1);
	allocator->lives = vec_reserve(&lowering->lives, region->values.count + 1);
	allocator->overwritten_at = vec_reserve(&lowering->overwritten_at, region->nodes.count);
	memset(allocator->holders, 0xff, allocator->location_end * sizeof(u16));
	memset(allocator->is_exit_slot, 0, allocator->location_end);
	memset(allocator->is_done, 0, allocator->location_end);
	allocator->location_end = FIRST_SLOT;
	allocator->occupied = 0;
	allocator->origin = region->origin;
	buffer_truncate(&code->bytes, 0);
	code->relocations.count = code->origins.count = 0;
	vec_reserve(&code->origins, 3 * region->nodes.count / 2);
	code->bytes.bytes =
		vec_grow(code->bytes.bytes, &code->bytes.room, 8 * region->nodes.count + 1, 1);
	plan->needs = (struct frame_needs){ 0 };
	plan->work = plan->spilled_count = 0;
}

static void take_entries(struct allocator *allocator)
{
	const struct dialect *dialect = &allocator->graph->dialect;

	allocator->parking = dialect_can_park(dialect) ? allocator->classes[1] : 0;
	vec_for_each(value, &allocator->region->values)
		allocator->parking = value->class ? 0 : allocator->parking;
	vec_for_each(binding, &allocator->region->entries) {
		location place = allocator->candidate->places[binding->port];

		if (!allocator->lives[binding->value].next_use)
			continue;
		allocation_hold(allocator, binding->value, place);
		if (is_slot(place) && allocator->plan->spilled_count < MOST_NOTED_SPILLS / 2)
			allocator->plan->spilled[allocator->plan->spilled_count++] = binding->value;
		allocator->stored_bytes[place] = allocator->region->values.at[binding->value].bytes;
	}
}

static bool lower_region(struct lowering *lowering, const struct region *region, struct plan *plan)
{
	struct allocator *allocator = &lowering->allocator;

	reset(lowering, region, plan);
	if (!ordering_repair(region, plan, allocator->flags))
		return false;
	allocation_look_ahead(allocator);
	take_entries(allocator);
	for (allocator->position = 0; allocator->position < region->nodes.count;
	     allocator->position++)
		allocation_write_node(allocator, plan->order[allocator->position]);
	allocation_write_exits(allocator);
	for (location slot = FIRST_SLOT; slot < allocator->location_end; slot++)
		if (allocator->stored_bytes[slot])
			plan->needs.slots[slot % 2] = slot_number(slot) + 1;
	memset(allocator->stored_bytes, 0, allocator->location_end);
	return plan->is_lowered = true;
}

static struct frame_needs sum_up_needs(const struct candidate *candidate)
{
	struct frame_needs needs = { 0 };

	for (size_t i = 0; i < candidate->graph->regions.count; i++) {
		const struct frame_needs *own = &candidate->plans[i]->needs;
		const struct insn *last = candidate->graph->regions.at[i].last;

		needs.written |= own->written;
		for (int use = 0; last && use < last->use_count; use++)
			needs.written |=
				last->uses[use].role & USE_WRITE ? BIT(last->uses[use].reg) : 0;
		needs.pool |= own->pool;
		needs.slots[0] = MAX(needs.slots[0], align_up(own->slots[0], SLOT_STEP));
		needs.slots[1] = MAX(needs.slots[1], own->slots[1]);
	}
	needs.written &= candidate->graph->callee_saved;
	return needs;
}

static bool lower_changed(struct lowering *lowering, struct candidate *candidate)
{
	struct frame_layout frame = frame_layout_make(candidate->graph, &candidate->frame);
	bool is_valid = true;

	lowering->allocator.frame = &frame;
	for (size_t i = 0; i < candidate->graph->regions.count && is_valid; i++)
		if (!candidate->plans[i]->is_lowered)
			is_valid = lower_region(lowering, &candidate->graph->regions.at[i],
						candidate_edit(candidate, i));
	lowering->allocator.frame = NULL;
	return is_valid;
}

static bool is_same_frame(const struct frame_needs *a, const struct frame_needs *b)
{
	return a->written == b->written && a->pool == b->pool && a->slots[0] == b->slots[0] &&
	       a->slots[1] == b->slots[1];
}

/* Offsets in the frame decide nothing, so a second pass nearly always needs what the first did. */
bool lowering_run(struct lowering *lowering, struct candidate *candidate)
{
	struct allocator *allocator = &lowering->allocator;
	const struct graph *graph = candidate->graph;

	allocator->graph = graph;
	allocator->candidate = candidate;
	allocator->usable = candidate->usable;
	for (size_t i = 0; i < ARRAY_SIZE(allocator->classes); i++)
		allocator->classes[i] = graph->dialect.registers & isa.classes[i];
	for (int pass = 0; pass < MOST_PASSES && lower_changed(lowering, candidate); pass++) {
		struct frame_needs needs = sum_up_needs(candidate);

		if (is_same_frame(&needs, &candidate->frame))
			return true;
		candidate->frame = needs;
		for (size_t i = 0; i < graph->regions.count; i++)
			candidate_edit(candidate, i);
	}
	return false;
}

u32 lowering_frame_work(const struct candidate *candidate)
{
	return (WORK_INSTRUCTION + WORK_STORE) * (__builtin_popcountll(candidate->frame.written) +
						  __builtin_popcountll(candidate->frame.pool));
}
