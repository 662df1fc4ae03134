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
	u32 held_until;	  /* the gap up to which a barrier or the block's end needs it, in any order
			   */
	VEC(u32) members; /* the instructions that name it, in order */
};

struct webs {
	VEC(struct web) all;	      /* by first gap */
	u32 (*of_use)[INSN_MAX_USES]; /* for each instruction */
};

static inline bool web_is_fixed(const struct web *web)
{
	return web->allowed && !(web->allowed & (web->allowed - 1));
}

/* No web leaves or enters a `reserved` register. */
void webs_find(const struct block *block, regset reserved, struct webs *webs);
/* Encodes instruction `index` with the registers that `registers` gives its webs. */
bool webs_encode(const struct webs *webs, const u8 *registers, u32 index, struct insn *insn);
void webs_free(struct webs *webs);

#endif
