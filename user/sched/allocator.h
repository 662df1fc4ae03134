/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The register allocator: a linear scan over a block's webs, which never spills. It keeps every
 * assignment valid, and leaves the choice among free registers to a policy.
 */
#ifndef ORDO_SCHED_ALLOCATOR_H
#define ORDO_SCHED_ALLOCATOR_H

#include "sched/webs.h"

struct allocator {
	const struct webs *webs;
	size_t size; /* in instructions */
	struct life {
		u32 first, last; /* gaps, in the order that is allocated for */
	} * lives;		 /* by web */
	u8 *registers;		 /* by web; REG_NONE while it has none */
	u32 *by_start;		 /* the webs */
	regset *occupied;	 /* by gap */
};

/* Returns one of `choices`, which include the web's present register, or REG_NONE to pass. */
typedef u8 allocator_policy(void *context, const struct allocator *allocator, u32 web,
			    regset choices);

/*
 * Prepares for the block in another order, in which only the fixed webs have registers yet. If
 * `order` is NULL, the block keeps its own, and all webs start with the registers that they have.
 */
void allocator_init(struct allocator *allocator, const struct webs *webs, const struct block *block,
		    const u16 *order);
/* Offers each web, fixed ones too, its choices in turn. Returns whether all have a register now. */
bool allocator_scan(struct allocator *allocator, allocator_policy *policy, void *context);
/* Takes their registers from all but the fixed webs. */
void allocator_reset(struct allocator *allocator);
/* The choice that is needed again soonest, which leaves the long gaps for long webs. */
u8 allocator_best_fit(const struct allocator *allocator, u32 web, regset choices);
void allocator_free(struct allocator *allocator);

#endif
