/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The integers that terms stand for. */
#ifndef ORDO_VERIFY_TERM_INTEGER_H
#define ORDO_VERIFY_TERM_INTEGER_H

#include "verify/meaning.h"

struct translation {
	const struct meaning *meaning;
	const struct terms *terms;
	VEC(integer) words; /* by term, where it is known */
};

/* Before it is first asked for. A variable or an unknown function without one is unlike any other.
 */
void translation_set(struct translation *translation, term variable, integer value);
integer translation_of(struct translation *translation, term value);
void translation_free(struct translation *translation);

#endif
