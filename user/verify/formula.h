/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Terms as Z3's bit-vectors of 64 bits. */
#ifndef ORDO_VERIFY_FORMULA_H
#define ORDO_VERIFY_FORMULA_H

#include <z3.h>

#include "code/term.h"

/* Set the first two and leave the rest zero. What it makes lives as long as the context. */
struct formulas {
	Z3_context z3;
	const struct terms *terms;
	VEC(Z3_ast) made; /* by term */
	bool has_functions;
};

/* Lets a free variable stand for a term from now on. */
void formula_abstract(struct formulas *formulas, term value);
/* NULL if that is not done by the deadline, a time as seconds_now() gives it. */
Z3_ast formula_of(struct formulas *formulas, term value, double deadline);
Z3_ast formula_is_zero(struct formulas *formulas, Z3_ast word);
/* Forgets all that it has made. */
void formulas_clear(struct formulas *formulas);

#endif
