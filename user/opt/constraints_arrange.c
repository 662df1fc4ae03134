// SPDX-License-Identifier: GPL-2.0-or-later
/* From an order and wished-for registers to a block: the allocator's policies for a search. */
#include "opt/constraints.h"
#include "sched/allocator.h"

static u8 only_as_wished(void *wishes, const struct allocator *allocator, u32 web, regset choices)
{
	u8 wish = ((const u8 *)wishes)[web];

	return choices & REG(wish) ? wish : REG_NONE;
}

static u8 fill_in(void *wishes, const struct allocator *allocator, u32 web, regset choices)
{
	return allocator->registers[web] == REG_NONE ? allocator_best_fit(allocator, web, choices)
						     : REG_NONE;
}

static u8 as_wished_in_turn(void *wishes, const struct allocator *allocator, u32 web,
			    regset choices)
{
	u8 reg = only_as_wished(wishes, allocator, web, choices);

	return reg == REG_NONE ? fill_in(wishes, allocator, web, choices) : reg;
}

/* From the way that changes least to the one that succeeds most often. */
static bool allocate(struct allocator *allocator, void *wishes)
{
	if (allocator_scan(allocator, only_as_wished, wishes) ||
	    allocator_scan(allocator, fill_in, wishes))
		return true;
	allocator_reset(allocator);
	if (allocator_scan(allocator, as_wished_in_turn, wishes))
		return true;
	allocator_reset(allocator);
	return allocator_scan(allocator, fill_in, wishes);
}

static bool encode(const struct constraints *constraints, const struct arrangement *near,
		   struct arrangement *arrangement)
{
	u16 *was_at = xcalloc(constraints->size, sizeof(u16));
	bool succeeded = true;

	for (size_t place = 0; place < constraints->size; place++)
		was_at[near->order[place]] = place;
	for (size_t place = 0; place < constraints->size && succeeded; place++) {
		u16 index = arrangement->order[place];
		struct insn *insn = &arrangement->block.insns.at[place];
		bool differs = false;

		if (was_at[index] != place)
			*insn = near->block.insns.at[was_at[index]];
		for (int use = 0; use < insn->use_count; use++)
			differs |= arrangement->registers[constraints->webs.of_use[index][use]] !=
				   insn->uses[use].reg;
		/* From the constraints' own copy, so that equal arrangements have equal bytes. */
		if (differs) {
			*insn = constraints->block.insns.at[index];
			succeeded = webs_encode(&constraints->webs, arrangement->registers, index,
						insn);
		}
	}
	free(was_at);
	return succeeded;
}

bool constraints_arrange(const struct constraints *constraints, const u16 *order, const u8 *wishes,
			 const struct arrangement *near, struct arrangement *arrangement)
{
	struct allocator allocator;
	bool suffice;

	allocator_init(&allocator, &constraints->webs, &constraints->block, order);
	suffice = allocate(&allocator, (void *)wishes);
	if (suffice)
		arrangement->registers = xmemdup(allocator.registers, constraints->webs.all.count);
	allocator_free(&allocator);
	if (!suffice)
		return false;
	arrangement->order = xmemdup(order, constraints->size * sizeof(u16));
	block_copy(&arrangement->block, &near->block);
	if (encode(constraints, near, arrangement))
		return true;
	arrangement_free(arrangement);
	return false;
}
