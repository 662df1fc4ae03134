/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A candidate drawn at random, whatever it costs. */
#ifndef ORDO_OPT_WANDER_H
#define ORDO_OPT_WANDER_H

#include "base/random.h"
#include "opt/reshape.h"

#define MOST_WANDERING_MOVES 4

/* What was done to the graph first. */
struct wandering {
	bool is_pipelined;
	u32 move_count;
	enum reshape_kind moves[MOST_WANDERING_MOVES];
};

/* Replaces `code` with such a candidate's. */
struct wandering wander_through(const struct graph *graph, struct random *random,
				struct code *code);

#endif
