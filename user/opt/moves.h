/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ways from one arrangement of a block to another. Each returns false if it found nothing new. */
#ifndef ORDO_OPT_MOVES_H
#define ORDO_OPT_MOVES_H

#include "base/random.h"
#include "opt/constraints.h"

struct mover {
	const struct constraints *constraints;
	struct random *random;
};

/* Shifts an instruction, a chain, a run or a live range of the flags, or reassigns a register. */
bool move_randomly(struct mover mover, const struct arrangement *from, struct arrangement *to);
/* A list schedule of the whole block, for a machine of random width. */
bool move_to_list_schedule(struct mover mover, const struct arrangement *from,
			   struct arrangement *to);
/* A random order, as far from `from` as the registers allow. */
bool move_anywhere(struct mover mover, const struct arrangement *from, struct arrangement *to);
/* The order of `from`, with one stretch sorted as `other` has it. */
bool move_towards(struct mover mover, const struct arrangement *from,
		  const struct arrangement *other, struct arrangement *to);
/* The order that another compilation of the block has, as far as its instructions are the same. */
bool move_to_imitate(struct mover mover, const struct arrangement *from, const struct block *model,
		     struct arrangement *to);
/* Keeps the first `depth` instructions, and takes the `choice`th ready one instead of the next. */
bool move_decide(struct mover mover, const struct arrangement *from, size_t depth, size_t choice,
		 struct arrangement *to);

#endif
