// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * In `add %rax,%rdi; mov (%rsi),%eax; add %rdi,%rax` the sum leaves rax and comes back, so the load
 * must wait for the first add. Swapping both adds joins the pieces into one web, and the load may
 * take any register. After each swap, two registers trade names for the rest of the block.
 */
#include "sched/flow.h"
#include "sched/rename.h"
#include "target/target.h"

/* Marks the swaps that would carry the value in `reg` from the block's start to its end. */
static bool find_swaps(const struct block *block, const regset *live, u8 reg, bool *swaps)
{
	size_t count = block->insns.count;
	/* Where the value could be, before each instruction. */
	regset *holders = xcalloc(count + 1, sizeof(regset));
	bool found, any = false;

	holders[0] = REG(reg);
	for (size_t i = 0; i < count; i++) {
		const struct insn *insn = &block->insns.at[i];

		holders[i + 1] = holders[i];
		for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
			if ((use->role & (USE_READ | USE_WRITE | USE_MERGE)) == USE_WRITE)
				holders[i + 1] &= ~REG(use->reg);
		if (insn->is_commutative && !insn->barrier &&
		    (holders[i] & ~live[i + 1] & REG(insn->uses[1].reg)))
			holders[i + 1] |= REG(insn->uses[0].reg);
	}
	found = holders[count] & REG(reg);
	for (size_t i = count; i-- && found;) {
		swaps[i] = !(holders[i] & REG(reg));
		if (swaps[i])
			reg = block->insns.at[i].uses[1].reg;
		any |= swaps[i];
	}
	free(holders);
	return any;
}

/* Gives dead registers their own names back where it can. */
static void tidy_names(u8 *names, regset live)
{
	for (int reg = 0; reg < REG_LIMIT; reg++)
		while (!(live & REG(reg)) && names[reg] != reg && !(live & REG(names[reg])))
			SWAP(names[reg], names[names[reg]]);
}

static regset misnamed(const u8 *names)
{
	regset registers = 0;

	for (int reg = 0; reg < REG_LIMIT; reg++)
		if (names[reg] != reg)
			registers |= REG(reg);
	return registers;
}

static bool apply_swaps(struct block *block, const regset *live, const bool *swaps, regset reserved)
{
	u8 names[REG_LIMIT];

	for (int reg = 0; reg < REG_LIMIT; reg++)
		names[reg] = reg;
	for (size_t i = 0; i < block->insns.count; i++) {
		struct insn *insn = &block->insns.at[i];
		u8 regs[INSN_MAX_USES] = { 0 };

		if (misnamed(names) & (insn->barrier ? ANY_REGISTER : reserved))
			return false;
		if (swaps[i])
			SWAP(names[insn->uses[0].reg], names[insn->uses[1].reg]);
		for (int use = 0; use < insn->use_count; use++)
			regs[use] = names[insn->uses[use].reg];
		if (!isa.rename(insn, regs))
			return false;
		tidy_names(names, live[i + 1]);
	}
	/* A dead value must not have landed in a register that outlives the block, either. */
	return !(misnamed(names) & block->live_out);
}

void commute_block(struct block *block, regset reserved)
{
	regset_for_each(reg, block->live_in & block->live_out & ANY_REGISTER & ~reserved) {
		regset *live = flow_live_in_block(block);
		bool *swaps = xcalloc(block->insns.count, sizeof(bool));
		struct block trial;

		if (find_swaps(block, live, reg, swaps)) {
			block_copy(&trial, block);
			if (apply_swaps(&trial, live, swaps, reserved))
				SWAP(*block, trial);
			block_free(&trial);
		}
		free(swaps);
		free(live);
	}
}
