/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A guard passes only if a counted loop is sure to go round several more times, even where its
 * counter wraps. Those iterations then need no tests. The loop itself does the rest, which is never
 * nothing. So every trip count is right, and the accesses are the source's.
 */
#ifndef ORDO_OPT_GUARD_H
#define ORDO_OPT_GUARD_H

#include "opt/induction.h"

/* It passes while the counter is strictly short of the bound, moved towards it by `margin`. */
struct guard {
	const struct loop_test *test;
	bool rises, is_signed;
	u8 bytes;
	s64 margin;	/* has the sign of the step */
	location limit; /* or NOWHERE if that is a constant */
};

/* False if the loop's test allows none. Borrows the loop. */
bool guard_plan(const struct counted_loop *loop, u32 laps, struct guard *guard);
/* Gives an empty piece before the loop what the guard's tests need. */
void guard_prepare(struct draft *draft, struct guard *guard, u32 piece);
/* Returns a new piece, which leads to `passed` if the guard passes, and else to the header. */
u32 guard_add_test(struct draft *draft, const struct guard *guard, u32 header, u32 passed);

#endif
