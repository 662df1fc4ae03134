// SPDX-License-Identifier: GPL-2.0-or-later
/* Choosing registers, and the copies, spills, reloads and recomputations that get values there. */
#include "opt/allocation.h"

void allocation_note(struct allocator *allocator, u32 work)
{
	struct code *code = &allocator->plan->code;

	if (!code->origins.count || vec_last(&code->origins)->offset < code->bytes.size) {
		if (code->origins.count == code->origins.room)
			vec_reserve(&code->origins, code->origins.count + 1);
		code->origins.at[code->origins.count++] =
			(struct code_origin){ code->bytes.size, allocator->origin };
	}
	allocator->plan->work += work;
}

void allocation_hold(struct allocator *allocator, u16 value, location place)
{
	allocator->holders[place] = value;
	if (!is_slot(place)) {
		allocator->lives[value].registers |= BIT(place);
		allocator->occupied |= BIT(place);
		return;
	}
	allocator->lives[value].backup = place;
	allocator->location_end = MAX(allocator->location_end, place + 1);
}

void allocation_vacate(struct allocator *allocator, u8 reg)
{
	if (!(allocator->occupied & BIT(reg)))
		return;
	allocator->lives[allocator->holders[reg]].registers &= ~BIT(reg);
	allocator->occupied &= ~BIT(reg);
}

static void drop_backup(struct allocator *allocator, struct life *life)
{
	if (life->backup == NOWHERE)
		return;
	if (is_slot(life->backup))
		allocator->holders[life->backup] = NO_INDEX;
	else
		allocator->parking |= BIT(life->backup);
	life->backup = NOWHERE;
}

void allocation_release(struct allocator *allocator, u16 value)
{
	struct life *life = &allocator->lives[value];

	allocator->occupied &= ~life->registers;
	life->registers = 0;
	drop_backup(allocator, life);
}

void allocation_store(struct allocator *allocator, u16 value, location slot, u8 bytes)
{
	struct life *life = &allocator->lives[value];
	struct memory_operand memory = frame_layout_slot(allocator->frame, slot);

	allocation_note(allocator, WORK_STORE);
	write_store(&allocator->plan->code, &allocator->graph->dialect, &memory,
		    __builtin_ctzll(life->registers), bytes);
	if (life->backup != NOWHERE && !allocator->is_done[life->backup])
		drop_backup(allocator, life);
	allocation_hold(allocator, value, slot);
	allocator->stored_bytes[slot] = bytes;
}

static void spill(struct allocator *allocator, u16 value)
{
	const struct value *shape = &allocator->region->values.at[value];
	struct life *life = &allocator->lives[value];
	location slot = slot_location(shape->class, 0);

	if (life->exit_slot != NOWHERE && allocator->holders[life->exit_slot] == NO_INDEX) {
		allocation_store(allocator, value, life->exit_slot, life->exit_bytes);
	} else if (allocator->parking && (allocator->plan->values[value].wishes & WISH_PARK)) {
		life->backup = __builtin_ctzll(allocator->parking);
		allocator->parking &= ~BIT(life->backup);
		allocation_note(allocator, WORK_STORE);
		write_move(&allocator->plan->code, &allocator->graph->dialect, life->backup,
			   __builtin_ctzll(life->registers), shape->bytes);
	} else {
		while (allocator->holders[slot] != NO_INDEX || allocator->is_exit_slot[slot])
			slot += 2;
		allocation_store(allocator, value, slot, shape->bytes);
	}
}

static bool is_safe_elsewhere(const struct life *life, u8 reg)
{
	return (life->registers & ~BIT(reg)) || life->backup != NOWHERE ||
	       life->keeping != KEEPING_HELD;
}

static void evict(struct allocator *allocator, u8 reg)
{
	if (allocator->plan->spilled_count < MOST_NOTED_SPILLS)
		allocator->plan->spilled[allocator->plan->spilled_count++] =
			allocator->holders[reg];
	if (!is_safe_elsewhere(&allocator->lives[allocator->holders[reg]], reg))
		spill(allocator, allocator->holders[reg]);
	allocation_vacate(allocator, reg);
}

/* Belady's choice: the value that is needed last. One that needs no store seems twice as far. */
static u8 choose_victim(const struct allocator *allocator, u64 among)
{
	u32 farthest = 0;
	u8 victim = __builtin_ctzll(among);

	mask_for_each(reg, among) {
		u16 value = allocator->holders[reg];
		const struct life *life = &allocator->lives[value];
		u32 distance = 1 + allocation_next_use(allocator, value) - allocator->position;

		if ((life->registers & ~BIT(reg)) || life->keeping == KEEPING_DEFERRED)
			return reg;
		distance <<= MOST_SPILL_BIAS + allocator->plan->values[value].spill_bias +
			     (is_safe_elsewhere(life, reg) || life->exit_slot != NOWHERE);
		if (allocator->region->values.at[value].leads_to_cases &&
		    life->keeping == KEEPING_HELD)
			distance = 0;
		if (distance > farthest) {
			farthest = distance;
			victim = reg;
		}
	}
	return victim;
}

/* Of the registers that nothing claims before the value is done with, the one claimed soonest. */
static u8 choose_free(const struct allocator *allocator, u16 value, u64 free)
{
	u16 end = allocator->lives[value].end;
	u32 lowest = UINT32_MAX;
	u8 chosen = 0;

	mask_for_each(reg, free & ~allocator->contested ?: free) {
		u16 claim = allocator->claimed_from[reg];
		u32 rank = claim >= end ? claim : 2U * NEVER - claim;

		rank = 2 * rank + (u32)(allocator->graph->callee_saved >> reg & 1);
		if (rank < lowest) {
			lowest = rank;
			chosen = reg;
		}
	}
	return chosen;
}

/* Empty, or with a value that another register has too. */
static bool is_available(const struct allocator *allocator, u8 reg, u64 allowed)
{
	return reg != REG_NONE && (allowed & BIT(reg)) &&
	       (!(allocator->occupied & BIT(reg)) ||
		(allocator->lives[allocator->holders[reg]].registers & ~BIT(reg)));
}

u8 allocation_pick(struct allocator *allocator, u16 value, u64 allowed)
{
	u8 reg = allocator->plan->values[value].reg;

	allowed &= allocation_class_of(allocator, value) & ~allocator->locked;
	if (!is_available(allocator, reg, allowed & allocator->usable))
		reg = allocator->lives[value].wish;
	if (!is_available(allocator, reg, allowed)) {
		u64 free = allowed & allocator->usable & ~allocator->occupied;

		if (free || !(allowed & allocator->occupied))
			reg = choose_free(allocator, value, free ?: allowed);
		else
			evict(allocator,
			      reg = choose_victim(allocator, allowed & allocator->occupied));
	}
	allocation_vacate(allocator, reg);
	allocator->plan->needs.written |= BIT(reg);
	return reg;
}

void allocation_move_away(struct allocator *allocator, u8 reg)
{
	u16 value = allocator->holders[reg];
	u64 free, others, locked = allocator->locked;
	struct life *life;

	if (!(allocator->occupied & BIT(reg)))
		return;
	life = &allocator->lives[value];
	others = allocation_class_of(allocator, value) & ~locked & ~BIT(reg);
	free = others & allocator->usable & ~allocator->occupied;
	if (!(life->registers & ~BIT(reg)) && life->keeping != KEEPING_DEFERRED &&
	    (free ||
	     (!is_safe_elsewhere(life, reg) && (others & allocator->occupied) &&
	      choose_victim(allocator, (others & allocator->occupied) | BIT(reg)) != reg))) {
		u8 other = allocation_pick(allocator, value, others);

		allocation_fetch(allocator, value, other);
		allocation_hold(allocator, value, other);
	}
	evict(allocator, reg);
}

struct memory_operand allocation_resolve(const struct allocator *allocator, const struct form *form,
					 const u8 *inputs)
{
	struct memory_operand memory = form->address;

	memory.index = memory.index == REG_NONE ? REG_NONE : inputs[memory.index];
	if (memory.is_on_stack)
		frame_layout_locate(allocator->frame, &memory);
	else
		memory.base = memory.base == REG_NONE ? REG_NONE : inputs[memory.base];
	return memory;
}

static struct memory_operand address_of_node(struct allocator *allocator, const struct node *node)
{
	u8 inputs[MOST_INPUTS];

	for (size_t i = 0; i < node->operation.input_count; i++)
		inputs[i] = allocation_bring(allocator, node->inputs[i], UINT64_MAX);
	return allocation_resolve(allocator, node->forms.at[0], inputs);
}

bool allocation_is_in_memory(const struct allocator *allocator, u16 value, u8 bytes)
{
	const struct value *shape = &allocator->region->values.at[value];
	const struct life *life = &allocator->lives[value];

	if (life->backup != NOWHERE)
		return is_slot(life->backup) && bytes <= allocator->stored_bytes[life->backup];
	return life->keeping != KEEPING_HELD &&
	       (allocation_is_pooled(allocator, shape->node) ||
		(allocator->region->nodes.at[shape->node].operation.algebra == ALGEBRA_LOAD &&
		 bytes == shape->bytes));
}

struct memory_operand allocation_memory_of(struct allocator *allocator, u16 value)
{
	u16 index = allocator->region->values.at[value].node;

	if (allocator->lives[value].backup != NOWHERE)
		return frame_layout_slot(allocator->frame, allocator->lives[value].backup);
	if (!allocation_is_pooled(allocator, index))
		return address_of_node(allocator, &allocator->region->nodes.at[index]);
	allocator->plan->needs.pool |= BIT(allocator->region->nodes.at[index].pool_entry);
	return frame_layout_pooled(allocator->frame, allocator->region->nodes.at[index].pool_entry);
}

static void make_again(struct allocator *allocator, u16 value, u8 reg)
{
	const struct node *node =
		&allocator->region->nodes.at[allocator->region->values.at[value].node];
	const struct form *form = allocator->flags[allocator->position].are_live
					  ? *vec_last(&node->forms)
					  : node->forms.at[0];
	struct assignment assignment = { .outputs = { reg } };

	if (form->has_address)
		assignment.memory = address_of_node(allocator, node);
	allocation_note(allocator,
			WORK_INSTRUCTION +
				(node->operation.constant > UINT32_MAX ? WORK_MEMORY_OPERAND : 0));
	write_form(&allocator->plan->code, form, &assignment);
}

void allocation_fetch(struct allocator *allocator, u16 value, u8 reg)
{
	const struct dialect *dialect = &allocator->graph->dialect;
	const struct life *life = &allocator->lives[value];
	u8 bytes = allocator->region->values.at[value].bytes;
	struct code *code = &allocator->plan->code;
	u64 locked = allocator->locked;

	allocator->plan->needs.written |= BIT(reg);
	allocator->locked |= BIT(reg);
	if (life->registers || (life->backup != NOWHERE && !is_slot(life->backup))) {
		allocation_note(allocator, life->registers ? WORK_MOVE : WORK_INSTRUCTION);
		write_move(code, dialect, reg,
			   life->registers ? __builtin_ctzll(life->registers) : life->backup,
			   bytes);
	} else if (life->backup != NOWHERE ||
		   allocation_is_pooled(allocator, allocator->region->values.at[value].node)) {
		struct memory_operand memory = allocation_memory_of(allocator, value);

		allocation_note(allocator, WORK_INSTRUCTION);
		write_load(code, dialect, reg, &memory, bytes);
	} else {
		make_again(allocator, value, reg);
	}
	allocator->locked = locked;
}

u8 allocation_bring(struct allocator *allocator, u16 value, u64 allowed)
{
	const struct life *life = &allocator->lives[value];
	u64 held = life->registers & allowed;
	u8 reg;

	if (held) {
		reg = __builtin_ctzll((held & (held - 1)) && (held & ~allocator->contested)
					      ? held & ~allocator->contested
					      : held);
	} else {
		u64 locked = allocator->locked;

		allocator->locked |= life->registers;
		reg = allocation_pick(allocator, value, allowed);
		allocator->locked = locked;
		allocation_fetch(allocator, value, reg);
		allocation_hold(allocator, value, reg);
	}
	allocator->locked |= BIT(reg);
	return reg;
}
