/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Deciding with Z3 what the terms' normal form leaves open. */
#ifndef ORDO_VERIFY_SOLVER_H
#define ORDO_VERIFY_SOLVER_H

#include "code/term.h"

enum answer {
	ANSWER_ALWAYS,
	ANSWER_NOT_ALWAYS, /* for some inputs, or for some meaning of the unknown functions */
	ANSWER_UNKNOWN,
};

struct solver;

/* Borrows the terms, which may grow. */
struct solver *solver_create(const struct terms *terms);
/* For the whole process, which a solver that outgrows it may end. */
void solver_limit_memory(const char *mebibytes);
/* Accepts NULL. */
void solver_free(struct solver *solver);

/* Whether a and b are equal wherever `given`, which may be no term, is not 0. */
enum answer solver_are_equal(struct solver *solver, term a, term b, term given, double seconds);
/* After ANSWER_NOT_ALWAYS and until the next question: a term's value where they differ. */
u64 solver_example(struct solver *solver, term value);

#endif
