/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving values that are proved equal one term, so that what follows from them is the same too. */
#ifndef ORDO_VERIFY_SWEEP_H
#define ORDO_VERIFY_SWEEP_H

#include "verify/evaluation.h"
#include "verify/solver.h"

#define SWEEP_SIMULATIONS 16

struct sweep {
	const struct terms *terms;
	struct solver *solver;
	struct evaluation simulations[SWEEP_SIMULATIONS];
	struct table signatures; /* of values in those */
	VEC(term) firsts;	 /* by signature */
	VEC(term) outcomes;	 /* by term */
	bool replaces;		 /* until then, it only collects */
	double seconds;		 /* that the solver may still take */
};

void sweep_init(struct sweep *sweep, const struct terms *terms, double seconds);
void sweep_free(struct sweep *sweep);
/* The first value that it was given and that is proved equal to this one, or else this one. */
term sweep_value(struct sweep *sweep, term value);

#endif
