/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The schedules that a command visits: all, the first few or a sample, and one shard of those. */
#ifndef ORDO_SCHED_SELECTION_H
#define ORDO_SCHED_SELECTION_H

#include "sched/space.h"

/* Drawn ranks are held in memory. */
#define SAMPLE_MAX 10000000

struct selection_options {
	u64 limit, sample; /* 0 for none */
	u64 seed;
	u64 shard, shards; /* every `shards`th schedule from number `shard` on; 0 of 0 for all */
};

struct selection {
	struct space *space;
	u64 count; /* UINT64_MAX for more than that */
	u64 first, stride;
	VEC(__mpz_struct) drawn; /* distinct and rising; empty unless sampled */
};

void selection_init(struct selection *selection, struct space *space,
		    const struct selection_options *options);
void selection_free(struct selection *selection);

/* For an index below the count. */
void selection_schedule(const struct selection *selection, u64 index, u16 *schedule);
void selection_print_rank(const struct selection *selection, u64 index, struct buffer *text);

/* A count or a rank in decimal. */
void count_print(const mpz_t count, struct buffer *text);
/* For people: with separators, or as a power of ten if it is long or an estimate. */
void count_describe(const mpz_t count, bool exact, struct buffer *text);

#endif
