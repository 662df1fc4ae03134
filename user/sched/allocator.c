// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/allocator.h"

static void find_lives(struct allocator *allocator, const struct block *block, const u16 *order)
{
	const struct webs *webs = allocator->webs;
	size_t started = 0;

	for (u32 i = 0; i < webs->all.count; i++) {
		allocator->lives[i].last = webs->all.at[i].held_until;
		if (!webs->all.at[i].first_gap)
			allocator->by_start[started++] = i;
	}
	for (u32 place = 0; place < allocator->size; place++) {
		u32 index = order ? order[place] : place;
		const struct insn *insn = &block->insns.at[index];

		for (int use = 0; use < insn->use_count; use++) {
			u32 web = webs->of_use[index][use];
			struct life *life = &allocator->lives[web];

			life->last = MAX(life->last, place + !!(insn->uses[use].role & USE_WRITE));
			if (webs->all.at[web].first_gap != index + 1 || life->first)
				continue;
			life->first = place + 1;
			allocator->by_start[started++] = web;
		}
	}
}

static regset as_set(u8 reg)
{
	return reg == REG_NONE ? 0 : REG(reg);
}

static void assign(struct allocator *allocator, u32 web, u8 reg)
{
	regset old = as_set(allocator->registers[web]), new = as_set(reg);
	struct life life = allocator->lives[web];

	for (u32 gap = life.first; old != new &&gap <= life.last; gap++)
		allocator->occupied[gap] = (allocator->occupied[gap] & ~old) | new;
	allocator->registers[web] = reg;
}

void allocator_init(struct allocator *allocator, const struct webs *webs, const struct block *block,
		    const u16 *order)
{
	size_t count = webs->all.count;

	*allocator =
		(struct allocator){ webs,
				    block->insns.count,
				    .lives = xcalloc(count, sizeof(struct life)),
				    .registers = xcalloc(count, sizeof(u8)),
				    .by_start = xcalloc(count, sizeof(u32)),
				    .occupied = xcalloc(block->insns.count + 1, sizeof(regset)) };
	find_lives(allocator, block, order);
	for (u32 i = 0; i < count; i++) {
		allocator->registers[i] = REG_NONE;
		if (!order || web_is_fixed(&webs->all.at[i]))
			assign(allocator, i, webs->all.at[i].reg);
	}
}

static regset choices_for(const struct allocator *allocator, u32 number)
{
	const struct web *web = &allocator->webs->all.at[number];
	regset choices = web_is_fixed(web) ? 0 : web->allowed;
	struct life life = allocator->lives[number];

	for (u32 gap = life.first; choices && gap <= life.last; gap++)
		choices &= ~allocator->occupied[gap];
	return choices | as_set(allocator->registers[number]);
}

bool allocator_scan(struct allocator *allocator, allocator_policy *policy, void *context)
{
	bool is_complete = true;

	for (size_t i = 0; i < allocator->webs->all.count; i++) {
		u32 web = allocator->by_start[i];
		regset choices = choices_for(allocator, web);
		u8 reg = choices ? policy(context, allocator, web, choices) : REG_NONE;

		assert(!(as_set(reg) & ~choices));
		if (reg != REG_NONE)
			assign(allocator, web, reg);
		is_complete &= allocator->registers[web] != REG_NONE;
	}
	return is_complete;
}

void allocator_reset(struct allocator *allocator)
{
	for (u32 i = 0; i < allocator->webs->all.count; i++)
		if (!web_is_fixed(&allocator->webs->all.at[i]))
			assign(allocator, i, REG_NONE);
}

u8 allocator_best_fit(const struct allocator *allocator, u32 web, regset choices)
{
	for (u32 gap = allocator->lives[web].last + 1; gap <= allocator->size; gap++)
		if (allocator->occupied[gap] & choices)
			return regset_first(allocator->occupied[gap] & choices);
	return regset_first(choices);
}

void allocator_free(struct allocator *allocator)
{
	free(allocator->lives);
	free(allocator->registers);
	free(allocator->by_start);
	free(allocator->occupied);
}
