// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The allocator's policy for the order that the block has. The input's registers are a valid
 * assignment, and each step moves one web to a register that is free for all its life. So there is
 * always an answer, and it never spills.
 */
#include "sched/rename.h"

#include "sched/allocator.h"

struct renamer {
	struct webs webs;
	struct dag ideal; /* what remains with unlimited registers */
	regset costly, moved_to;
	regset used;			       /* by the webs that have been decided */
	const struct web *previous[REG_LIMIT]; /* the last of those in each register */
	size_t next_fixed[REG_LIMIT]; /* where to look for each register's next fixed web */
};

/* Whether true dependencies already put all of `first` before the start of `second`. */
static bool is_ordered(const struct renamer *renamer, const struct web *first,
		       const struct web *second)
{
	for (size_t i = first && second ? first->members.count : 0; i--;) {
		u32 member = first->members.at[i], start = second->first_gap - 1;

		if (member != start && !dag_precedes(&renamer->ideal, member, start))
			return false;
	}
	return true;
}

static const struct web *next_fixed(struct renamer *renamer, const struct web *after, u8 reg)
{
	for (size_t *next = &renamer->next_fixed[reg]; *next < renamer->webs.all.count; ++*next) {
		const struct web *web = &renamer->webs.all.at[*next];

		if (web > after && web->reg == reg && web_is_fixed(web))
			return web;
	}
	return NULL;
}

static u8 least_recently_used(const struct renamer *renamer, regset choices, u8 own)
{
	u8 best = own;

	regset_for_each(reg, choices) {
		const struct web *rival = renamer->previous[reg], *held = renamer->previous[best];

		if (held && (!rival || rival->last_gap < held->last_gap))
			best = reg;
	}
	return best;
}

static u8 choose_register(struct renamer *renamer, const struct web *web, regset choices)
{
	regset harmless = 0;

	regset_for_each(reg, choices)
		if (is_ordered(renamer, renamer->previous[reg], web) &&
		    is_ordered(renamer, web, next_fixed(renamer, web, reg)))
			harmless |= REG(reg);
	if (harmless & REG(web->reg))
		return web->reg;
	if (!harmless)
		return least_recently_used(renamer, choices, web->reg);
	/* Sharing leaves the untouched registers for webs that cannot share. */
	return regset_first(harmless & renamer->used ?: harmless & ~renamer->costly ?: harmless);
}

static u8 avoid_false_dependencies(void *context, const struct allocator *allocator, u32 number,
				   regset choices)
{
	struct renamer *renamer = context;
	const struct web *web = &renamer->webs.all.at[number];
	u8 reg = web_is_fixed(web) ? web->reg : choose_register(renamer, web, choices);

	renamer->moved_to |= reg == web->reg ? 0 : REG(reg);
	renamer->previous[reg] = web;
	renamer->used |= REG(reg);
	return reg;
}

/* Encodes the assignment. An instruction that refuses is fixed instead, for another attempt. */
static bool apply(const struct allocator *allocator, struct block *block)
{
	struct insn *renamed = xmemdup(block->insns.at, block->insns.count * sizeof(*renamed));
	bool succeeded = true;

	for (u32 i = 0; i < block->insns.count; i++) {
		if (webs_encode(allocator->webs, allocator->registers, i, &renamed[i]))
			continue;
		for (int use = 0; use < renamed[i].use_count; use++)
			block->insns.at[i].uses[use].role |= USE_FIXED;
		succeeded = false;
	}
	if (succeeded)
		memcpy(block->insns.at, renamed, block->insns.count * sizeof(*renamed));
	free(renamed);
	return succeeded;
}

regset rename_block(struct block *block, regset reserved, regset costly, struct dag_rules rules)
{
	for (;;) {
		struct renamer renamer = { .costly = costly };
		struct allocator allocator;
		bool succeeded;

		webs_find(block, reserved, &renamer.webs);
		dag_build(block, rules, &renamer.webs, &renamer.ideal);
		allocator_init(&allocator, &renamer.webs, block, NULL);
		allocator_scan(&allocator, avoid_false_dependencies, &renamer);
		succeeded = apply(&allocator, block);
		allocator_free(&allocator);
		dag_free(&renamer.ideal);
		webs_free(&renamer.webs);
		if (succeeded)
			return renamer.moved_to;
	}
}
