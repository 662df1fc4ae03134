/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loads that the other makes before the source does, on an earlier leg. A memo keeps what it read
 * for as long as no store can have changed that. It is a debt until the source has been there too,
 * which must be before either calls or leaves.
 */
#ifndef ORDO_VERIFY_HERITAGE_H
#define ORDO_VERIFY_HERITAGE_H

#include "verify/machine.h"

#define UNPAID_LOAD "the second reads where the first is not seen to"

/* What a meeting keeps besides its invariant. Like that, it has only earlier meetings' variables.
 */
struct heritage {
	struct memos memos;
	/* While there are memos: the guards that have passed, which show that debts will be paid.
	 */
	VEC(struct assumption) premises;
};

bool memos_have_debt(const struct memos *memos);

/* At the end of a leg. Without `keeps_all`, new loads that the source has made too are left out. */
void heritage_gather(struct heritage *heritage, struct machine *const machines[SIDES],
		     bool keeps_all);
/* Keeps what both have, and returns whether that is a change. A new debt fails the world.
 */
bool heritage_meet(struct heritage *heritage, const struct heritage *arriving, struct world *world);
void heritage_copy(struct heritage *to, const struct heritage *from);
/* Puts it in force for the next leg. */
void heritage_assume(const struct heritage *heritage, struct world *world);
void heritage_free(struct heritage *heritage);

#endif
