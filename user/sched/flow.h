/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Facts that follow from a function's control flow. */
#ifndef ORDO_SCHED_FLOW_H
#define ORDO_SCHED_FLOW_H

#include "code/function.h"

/* Fills each block's `live_in` and `live_out`, flags included. */
void flow_find_liveness(struct function *function);
/* Fills each block's `loop_depth`. */
void flow_find_loops(struct function *function);
/* The block in the deepest loop, then the largest, then the first. `eligible` may be NULL. */
u32 flow_hottest_block(const struct function *function, const bool *eligible);

/* What is live before each instruction and, last, after the block. The caller frees it. */
regset *flow_live_in_block(const struct block *block);

#endif
