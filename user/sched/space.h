/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the schedules of a function under one model. */
#ifndef ORDO_SCHED_SPACE_H
#define ORDO_SCHED_SPACE_H

#include "sched/orders.h"

#define HASH_BYTES 32

struct model_options {
	const char *blocks; /* as for --block; NULL means the hottest */
	bool no_rename, commute, strict_flags, strict_memory, no_alias;
};

struct selected_block {
	u32 index;
	size_t start; /* of its order in a schedule */
	struct dag dag;
	struct orders orders;
	u16 *look_alikes; /* for each instruction, the earlier ones that differ only in fixups */
};

/* A schedule is `length` instruction indices: the order of each selected block in turn. */
struct space {
	struct function *input;	    /* untouched */
	struct function *reference; /* the same, with room made for saved registers */
	struct function *function;  /* renamed; rank 0 */
	struct dag_rules rules;
	VEC(struct selected_block) selected;
	u32 hot_block; /* the one that is placed in its cache line */
	size_t length;
	mpz_t count;
	bool exact; /* or else `count` is an estimate, and ranks are the codes of sched/walk.h */
};

/* Takes over `input`, even if it fails. */
int space_create(struct function *input, const struct model_options *options,
		 struct space **result);
void space_free(struct space *space);

/* Returns false if no schedule has that rank. */
bool space_unrank(struct space *space, const mpz_t rank, u16 *schedule);
/* For a rank that is known to exist. */
void space_unrank_small(struct space *space, u64 rank, u16 *schedule);
void space_rank(struct space *space, const u16 *schedule, mpz_t rank);
/* Draws a rank: uniformly if the count is exact, and roughly so otherwise. */
void space_draw(struct space *space, struct random *random, mpz_t rank);
/* Whether the dependency graphs allow it, which includes that it has each instruction once. */
bool space_allows(const struct space *space, const u16 *schedule);

/* The schedule that a variant of the function is, if its instructions are rank 0's. */
bool space_find_schedule(const struct space *space, const struct function *function, u16 *schedule);

/* Rewrites the selected blocks in `code`, a layout of the space's function. */
void space_encode(const struct space *space, const u16 *schedule, struct code *code);
/* The SHA-256 of the selected blocks' bytes, address fields zeroed. */
void space_hash(const struct space *space, const u16 *schedule, u8 hash[HASH_BYTES]);
/* The same for the input, or any other variant of it, in its own order. */
void space_hash_function(const struct space *space, const struct function *function,
			 u8 hash[HASH_BYTES]);
/* The function in that order. The caller frees it. */
struct function *space_arrange(const struct space *space, const u16 *schedule);
/* The same, once it has passed the static check. */
int space_realize(const struct space *space, const u16 *schedule, struct function **function);

#endif
