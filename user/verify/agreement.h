/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What must agree where the two machines meet the outside. A failure goes to their world. */
#ifndef ORDO_VERIFY_AGREEMENT_H
#define ORDO_VERIFY_AGREEMENT_H

#include "verify/evaluation.h"
#include "verify/machine.h"

#define SIMULATIONS 8

struct agreement {
	struct world *world;
	unsigned int vector_words; /* that either function uses */
	regset named;		   /* by the source's instructions */

	struct cut_points *cut_points; /* or NULL */

	/* For the solver. */
	struct solver *solver;
	struct evaluation simulations[SIMULATIONS];
	struct table signatures; /* of the source's values in those */
	VEC(term) signed_terms;
};

void agreement_init(struct agreement *agreement, struct world *world);
void agreement_free(struct agreement *agreement);

/* Whether they are equal in the simulations. */
bool agreement_look_alike(struct agreement *agreement, term a, term b);
bool agreement_holds(struct agreement *agreement, term a, term b);
/*
 * Runs an instruction. With a solver, a value of the other's that is proved equal to one of the
 * source's takes that one's term, so that what follows from both comes out the same.
 */
void agreement_step(struct agreement *agreement, struct machine *machine);

/* Makes both machines, as a caller leaves them. */
void agreement_on_entry(struct agreement *agreement, struct machine *const machines[SIDES]);
/* Both are at the start of a block that an indirect branch may lead to. */
void agreement_on_markers(struct agreement *agreement, struct machine *const machines[SIDES]);
void agreement_on_memory(struct agreement *agreement, struct machine *const machines[SIDES]);
void agreement_on_registers(struct agreement *agreement, struct machine *const machines[SIDES],
			    regset registers);
/* Both are at an instruction without semantics. It must be the same, and then has its effects. */
void agreement_on_event(struct agreement *agreement, struct machine *const machines[SIDES]);
/* Both leave the function. */
void agreement_on_exit(struct agreement *agreement, struct machine *const machines[SIDES]);

#endif
