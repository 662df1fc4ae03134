/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Software pipelining of a loop that is one block. Its body is split into an early stage A, which
 * includes all that the branch depends on, and a late stage B:
 *
 *	loop: A B; jcc loop	becomes		A; jncc rest; loop: B A; jcc loop; rest: B
 *
 * The new loop overlaps one iteration's B with the next one's A. Each stage still runs exactly as
 * often as before, so every trip count is right and nothing is read speculatively.
 */
#ifndef ORDO_SCHED_PIPELINE_H
#define ORDO_SCHED_PIPELINE_H

#include "sched/dag.h"

/*
 * A takes the first `cut` instructions and whatever it must. The loop becomes block `index + 1`,
 * and later blocks move up by two. Returns false, and changes nothing, if the block is no such
 * loop or B would be empty.
 */
bool pipeline_loop(struct function *function, u32 index, u32 cut, struct dag_rules rules);

/* Where the input's block `index` is in a variant with `count` blocks, whose `loop` is pipelined.
 */
static inline u32 pipeline_block_index(const struct function *input, size_t count, u32 loop,
				       u32 index)
{
	u32 added = count - input->blocks.count;

	return index < loop ? index : index + (index == loop ? added / 2 : added);
}

#endif
