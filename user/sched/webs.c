// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/webs.h"

#include "sched/flow.h"
#include "target/target.h"

struct finder {
	struct webs *webs;
	u32 current[REG_LIMIT]; /* the web that each register holds */
};

static u32 start_web(struct finder *finder, u8 reg, u32 gap, regset allowed)
{
	*vec_add(&finder->webs->all) = (struct web){ reg, allowed, gap, gap };
	finder->current[reg] = finder->webs->all.count - 1;
	return finder->current[reg];
}

static void join(struct finder *finder, const struct insn *insn, u32 index, int use)
{
	u32 number = finder->current[insn->uses[use].reg];
	struct web *web = &finder->webs->all.at[number];

	finder->webs->of_use[index][use] = number;
	web->allowed &= isa.alternatives(insn, use);
	web->last_gap = MAX(web->last_gap, index + !!(insn->uses[use].role & USE_WRITE));
	if (!web->members.count || *vec_last(&web->members) != index)
		vec_push(&web->members, index);
}

/* Keeps the webs in some registers where they are, and alive up to a gap. */
static void hold(struct finder *finder, regset registers, u32 gap)
{
	regset_for_each(reg, registers & ANY_REGISTER) {
		struct web *web = &finder->webs->all.at[finder->current[reg]];

		web->allowed = REG(reg);
		web->held_until = gap;
		web->last_gap = MAX(web->last_gap, gap);
	}
}

/* Whether a use needs the value that its register holds. A merge does only if its result lives. */
static bool continues(struct use use, regset live_after)
{
	return (use.role & USE_READ) || ((use.role & USE_MERGE) && (live_after & REG(use.reg)));
}

static void add_insn(struct finder *finder, const struct insn *insn, u32 index, const regset *live,
		     regset reserved)
{
	regset rewritten = 0;

	/* A barrier may read or change registers that it does not name. */
	if (insn->barrier)
		hold(finder, live[index], index);
	for (int i = 0; i < insn->use_count; i++) {
		if (!continues(insn->uses[i], live[index + 1]))
			continue;
		join(finder, insn, index, i);
		if (insn->uses[i].role & USE_WRITE)
			rewritten |= REG(insn->uses[i].reg);
	}
	for (int i = 0; i < insn->use_count; i++) {
		u8 reg = insn->uses[i].reg;

		if (continues(insn->uses[i], live[index + 1]))
			continue;
		if (!(rewritten & REG(reg)))
			start_web(finder, reg, index + 1, reserved & REG(reg) ?: ~reserved);
		rewritten |= REG(reg);
		join(finder, insn, index, i);
	}
}

void webs_find(const struct block *block, regset reserved, struct webs *webs)
{
	size_t count = block->insns.count;
	regset *live = flow_live_in_block(block);
	struct finder finder = { webs };

	*webs = (struct webs){ .of_use = xcalloc(count, sizeof(*webs->of_use)) };
	regset_for_each(reg, live[0] & ANY_REGISTER)
		start_web(&finder, reg, 0, REG(reg));
	for (u32 i = 0; i < count; i++)
		add_insn(&finder, &block->insns.at[i], i, live, reserved);
	hold(&finder, block->live_out, count);
	free(live);
}

bool webs_encode(const struct webs *webs, const u8 *registers, u32 index, struct insn *insn)
{
	u8 regs[INSN_MAX_USES] = { 0 };

	for (int i = 0; i < insn->use_count; i++)
		regs[i] = registers[webs->of_use[index][i]];
	return isa.rename(insn, regs);
}

void webs_free(struct webs *webs)
{
	vec_for_each(web, &webs->all)
		vec_free(&web->members);
	vec_free(&webs->all);
	free(webs->of_use);
}
