/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A web is one value's life in a block: a write, the instructions that change it in place, and all
 * that read it. Gap g lies before instruction g, and the last gap after the block.
 */
#ifndef ORDO_SCHED_WEBS_H
#define ORDO_SCHED_WEBS_H

#include "code/function.h"

struct web {
	u8 reg;
	regset allowed; /* registers that it could have; only its own if it is fixed */
	u32 first_gap,
		last_gap; /* in which it holds its register; a write at g - 1 starts it at g */
	VEC(u32) members; /* the instructions that name it, in order */
};

struct webs {
	VEC(struct web) all;	      /* by first gap */
	u32 (*of_use)[INSN_MAX_USES]; /* for each instruction */
	regset *occupied;	      /* for each gap */
};

static inline bool web_is_fixed(const struct web *web)
{
	return web->allowed && !(web->allowed & (web->allowed - 1));
}

/* No web leaves or enters a `reserved` register. */
void webs_find(const struct block *block, regset reserved, struct webs *webs);
/* The registers that a web could move to now, its own included. */
regset webs_free_registers(const struct webs *webs, const struct web *web);
/* Moves a web to one of those. The block is not touched. */
void webs_assign(struct webs *webs, struct web *web, u8 reg);
/* Encodes instruction `index` with its webs' registers. */
bool webs_apply(const struct webs *webs, u32 index, struct insn *insn);
void webs_free(struct webs *webs);

#endif
