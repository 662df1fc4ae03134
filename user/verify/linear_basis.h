/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A solver is slow to see that long sums of the same addends belong together. So a question about
 * comparisons first gets a variable for each sum that is not simply made of others. What holds for
 * all values of those holds for the sums.
 */
#ifndef ORDO_VERIFY_LINEAR_BASIS_H
#define ORDO_VERIFY_LINEAR_BASIS_H

#include "code/term.h"

/* Replaces both terms with ones of which they are a special case. */
void linear_basis_generalise(struct terms *terms, term *a, term *b);

#endif
