/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random expressions, as terms and as the values that plain C gives them. */
#ifndef ORDO_TESTS_UNIT_VERIFY_EXPRESSION_H
#define ORDO_TESTS_UNIT_VERIFY_EXPRESSION_H

#include "verify/evaluation.h"

#define EXPRESSION_VARIABLES 4

struct value {
	term term;
	u64 word;
};

/*
 * Fills `values` with the variables and then with operations on earlier ones. The evaluation gives
 * the variables' values and nothing else. One seed always draws the same operations.
 */
void expression_draw(struct terms *terms, struct evaluation *inputs, u64 seed, struct value *values,
		     size_t count);

#endif
