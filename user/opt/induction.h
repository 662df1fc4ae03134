/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops that count: their induction variables, and the test that ends them. */
#ifndef ORDO_OPT_INDUCTION_H
#define ORDO_OPT_INDUCTION_H

#include "opt/descent.h"

struct induction {
	location home;
	u16 value; /* as an iteration finds it */
	u8 bytes;
	s64 step;
};

/* A value that is an induction variable plus a constant. */
struct kin {
	const struct induction *of; /* or NULL */
	s64 offset;
};

/* The loop goes on while `counter` and the bound meet the condition. */
struct loop_test {
	struct kin counter;
	enum condition condition;
	location bound; /* or NOWHERE for `constant` */
	s64 constant;
};

struct counted_loop {
	const struct region *region; /* its header */
	u64 *members;
	struct descents descents;
	VEC(struct induction) inductions;
	struct kin *kin;       /* by the header's value */
	struct loop_test test; /* of every way out */

	/* Only for a loop of one region. */
	enum branch_side way_back;
	const struct node *tester;
};

/* Call counted_loop_free even if these return false. */
bool counted_loop_find(const struct draft *draft, u32 header, struct counted_loop *loop);
/* The loop must be one region, whose last flags only steer it. */
bool counted_loop_find_simple(const struct draft *draft, u32 region, struct counted_loop *loop);
void counted_loop_free(struct counted_loop *loop);
/* The home of an entry of the header that the loop never changes, or NOWHERE. */
location counted_loop_invariant(const struct counted_loop *loop, u16 value);
/* Whether all that it does is to test, or to make kin. */
bool counted_loop_only_counts(const struct counted_loop *loop, const struct node *node);
/* The address of a load or store whose registers and offset may be changed, or NULL. */
const struct memory_operand *node_plain_address(const struct node *node);

#endif
