/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an instruction rounds a floating-point result. */
#ifndef ORDO_TARGET_ARITHMETIC_H
#define ORDO_TARGET_ARITHMETIC_H

#include "code/insn.h"

enum rounding {
	ROUNDING_NONE,
	ROUNDING_SUM,
	ROUNDING_PRODUCT,
	ROUNDING_FUSED,	   /* a product and a sum, rounded once */
	ROUNDING_QUOTIENT, /* or a square root */
	ROUNDING_ESTIMATE, /* of a reciprocal */
	ROUNDINGS,
};

/* Also gives the number of results that it rounds. */
enum rounding arithmetic_rounding(const struct insn *insn, u32 *lanes);

#endif
