/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which memory accesses of a block may touch the same bytes. */
#ifndef ORDO_SCHED_ALIAS_H
#define ORDO_SCHED_ALIAS_H

#include "code/function.h"

/* An address as numbered values of the block, and a known distance from them. */
struct access {
	u32 base, index, symbol;
	u8 scale, segment;
	bool is_exact;
	s64 offset;
};

/* One for each instruction of the block. The caller frees them. */
struct access *alias_find_accesses(const struct block *block);
bool alias_may_overlap(const struct insn *a, const struct access *at_a, const struct insn *b,
		       const struct access *at_b);

#endif
