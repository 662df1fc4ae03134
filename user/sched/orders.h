/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting a graph's linear extensions without listing them, and numbering them. */
#ifndef ORDO_SCHED_ORDERS_H
#define ORDO_SCHED_ORDERS_H

#include <gmp.h>

#include "base/random.h"
#include "sched/dag.h"

struct segment_orders;

/* Ranks follow the dictionary order of the orders, so rank 0 is 0, 1, 2, ... */
struct orders {
	const struct dag *dag;
	mpz_t count;
	bool exact; /* or else `count` is an estimate, and there are no ranks */
	VEC(struct segment_orders) segments;
};

/* Borrows the graph. The work is bounded, and does not depend on the machine. */
void orders_count(const struct dag *dag, struct orders *orders);
void orders_free(struct orders *orders);

/* These need an exact count. They remember what they work out, so `orders` is not constant. */
void orders_unrank(struct orders *orders, const mpz_t rank, u16 *order);
/* Much faster, for a count that fits 64 bits. */
void orders_unrank_small(struct orders *orders, u64 rank, u16 *order);
void orders_rank(struct orders *orders, const u16 *order, mpz_t rank);

#endif
