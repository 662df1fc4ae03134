/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a start must keep of the baseline, beyond giving the same results in tests. */
#ifndef ORDO_CONTEST_ADMISSION_H
#define ORDO_CONTEST_ADMISSION_H

#include "contest/contest.h"
#include "contest/inventory.h"

struct admission {
	const struct contest *contest;
	struct buffer macros;	    /* that the user's compiler and flags predefine */
	struct inventory inventory; /* the baseline's */
	struct leakage *leakage; /* the baseline's; NULL until a start is worth finding that out */
};

void admission_init(struct admission *admission, const struct contest *contest);
void admission_free(struct admission *admission);

/* Why no other build can be trusted to compute the baseline's bits, or NULL. */
const char *admission_refuses_all(const struct admission *admission);
/* The same for the builds of another family of compilers. */
const char *admission_refuses_other_families(const struct admission *admission);
/* A flag that makes a compiler fuse as the baseline does, as far as one can; or NULL. */
const char *admission_contraction(const struct admission *admission, bool is_own_family);
/* Whether those flags, after the user's, leave the compiler no extension that it lacked. */
bool admission_allows_flags(const struct admission *admission, const char *flags);

/* Verifies a contender that was built. Whatever is wrong with it becomes its standing. */
void admission_judge(const struct admission *admission, struct contender *contender,
		     const struct inventory *inventory);
/* The same for what it gives away by its timing, which takes longer to find. */
void admission_judge_leakage(struct admission *admission, struct contender *contender);

#endif
