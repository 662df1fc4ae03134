/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random functions with loops, branches, carries, spills and vectors, and running versions of them.
 */
#ifndef ORDO_TESTS_UNIT_OPT_SPECIMEN_H
#define ORDO_TESTS_UNIT_OPT_SPECIMEN_H

#include "opt/lowering.h"

struct specimen {
	struct buffer text;
	bool no_alias; /* its arrays never overlap */
	struct object *object;
	struct function *function;
	struct graph *graph;
};

/* The function is `u64 f(u64 *, u64 *, u64 trips)`, and has no relocations. */
void specimen_draw(struct specimen *specimen, u64 seed);
/* From the body of such a function, or any assembly that defines `f`. */
void specimen_assemble(struct specimen *specimen);
void specimen_free(struct specimen *specimen);

/*
 * A digest of the result, both arrays and the callee-saved registers. The seed draws the inputs,
 * with many edge values, a trip count, and whether the arrays overlap.
 */
u64 specimen_run(const struct buffer *code, u64 seed);
bool specimen_is_proved(const struct specimen *specimen, const struct code *code, bool explains);
/* Writes source.o and candidate.o, for objdump. */
void specimen_keep_evidence(const struct specimen *specimen, const struct code *code);
/* Replaces `candidate` with one that is some random changes away, and lowered. */
void specimen_wander(struct lowering *lowering, struct random *random, struct candidate **candidate,
		     size_t changes);

#endif
