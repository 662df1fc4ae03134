/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of terms for one choice of their inputs. */
#ifndef ORDO_VERIFY_EVALUATION_H
#define ORDO_VERIFY_EVALUATION_H

#include "code/term.h"

struct evaluation {
	const struct terms *terms;
	/* Whatever these do not give is drawn from it, with many edge values. */
	u64 seed;
	/* Optional. Each returns false to leave the choice to the seed. */
	bool (*variable)(void *context, term variable, u64 *value);
	bool (*byte)(void *context, term memory, u64 address, u8 *value);
	void *context;

	VEC(u64) values; /* by term, as far as they have been needed */
};

/* The store of terms may grow between calls. An unknown function is a hash of its arguments. */
u64 evaluation_of(struct evaluation *evaluation, term value);
void evaluation_free(struct evaluation *evaluation);

#endif
