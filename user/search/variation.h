/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A variant of the function together with how it came about, so that a run can make it again. */
#ifndef ORDO_SEARCH_VARIATION_H
#define ORDO_SEARCH_VARIATION_H

#include "base/json.h"
#include "sched/space.h"

/* A change of the instructions themselves: a peephole rule at some places, or a pipelining. */
struct rewrite {
	const char *name;  /* of the rule, or REWRITE_PIPELINE */
	u32 block;	   /* of the input */
	const u32 *places; /* instructions, falling; or the one cut */
	size_t place_count;
	bool pads; /* code that shrinks is filled up with no-ops */
};

#define REWRITE_PIPELINE "pipeline"

struct variation {
	struct function *function;
	json_t *steps; /* each rewrite, with the orders and registers that it started from */
};

/* Where the input's block is in a variant. */
u32 variation_block(const struct space *space, const struct function *function, u32 block);

/* The space's rank 0. */
struct variation variation_first(const struct space *space);
/* `from` with other orders and registers. It copies the function. */
struct variation variation_rearranged(const struct variation *from,
				      const struct function *function);
/* Returns the number of places where the rewrite applied. At 0, it makes nothing. */
size_t variation_rewrite(const struct space *space, const struct variation *from,
			 const struct rewrite *rewrite, struct variation *to);
void variation_free(struct variation *variation);

json_t *variation_to_json(const struct space *space, const struct variation *variation);
/* Repeats the stored steps for as long as each passes the checks that it passed the first time. */
struct variation variation_from_json(const struct space *space, const json_t *stored);

#endif
