/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What holds whenever the two machines meet at one pair of places: which registers, flags and cells
 * of either are equal, how wide they are, and which never change. It starts as all that held at the
 * first meeting, and each further one weakens it.
 */
#ifndef ORDO_VERIFY_INVARIANT_H
#define ORDO_VERIFY_INVARIANT_H

#include "verify/machine.h"

struct observable {
	enum {
		OBSERVED_REGISTER,
		OBSERVED_FLAG,
		OBSERVED_CELL,
		OBSERVED_AHEAD, /* a value of the source's next iteration */
	} kind;
	u8 side, bits, size; /* `size` is a cell's bytes, or which word of a register */
	s64 place;
	bool has_half; /* the next is its low half, for when only that is written on some path */
	u32 class;
	term stable; /* or none */
	s64 pace; /* it is `stable` plus this many times the distance that the counter has gone */
	term variable;
};

/* All zeros is one that has not been met. */
struct invariant {
	VEC(struct observable) observables;
	u32 class_count;

	/* For verify/guided.h. */
	bool keeps_any_term; /* and not only those that are the same throughout a call */
	bool is_stale;	     /* the next arrival brings new terms for what is kept */
	s32 stride;	     /* of the other's counter, if it has one */
	u32 counter;	     /* 1 more than its observable's index, once that is known */
};

/* `ahead` may be empty. Returns whether the invariant has changed. */
bool invariant_meet(struct invariant *invariant, struct machine *const machines[SIDES],
		    const struct trace *ahead);
/*
 * Optional, before invariant_assume. Fills `values` with the same variables each time, so that what
 * a solver has said of them holds on.
 */
void invariant_choose_values(struct invariant *invariant, struct terms *terms, term *values);
/*
 * Gives a new machine the most general values that the invariant allows. `values` has one for each
 * class, at first none. The source comes first, and `ahead` then follows from it. With
 * `prefers_ahead`, that is what the other gets where a class has both.
 */
void invariant_assume(const struct invariant *invariant, struct machine *machine,
		      const struct trace *ahead, bool prefers_ahead, term *values);

#endif
