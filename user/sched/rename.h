/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving a block's values registers that add no false dependencies. */
#ifndef ORDO_SCHED_RENAME_H
#define ORDO_SCHED_RENAME_H

#include "sched/dag.h"

/*
 * Renames the webs that begin and end in the block. Registers in `costly` are taken only when no
 * other will do. Returns the registers that webs were moved to.
 */
regset rename_block(struct block *block, regset reserved, regset costly, struct dag_rules rules);

/*
 * Swaps commutative operands so that a value that is carried through the block stays in its
 * register, instead of leaving it to a temporary that must then wait.
 */
void commute_block(struct block *block, regset reserved);

#endif
