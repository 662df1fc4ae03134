/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Values that are equal though their terms are not, because other instructions computed them. Two
 * that agree in simulation are traced back through those instructions, no further than they must
 * be to agree whatever came before. If Z3 proves that, both get one term, and the normal form does
 * the rest. A question is thus as small as the difference, however long the function.
 */
#ifndef ORDO_VERIFY_CUT_POINTS_H
#define ORDO_VERIFY_CUT_POINTS_H

#include "verify/machine.h"

struct cut_points;

/* The world's options must have lemmas. */
struct cut_points *cut_points_create(struct world *world, unsigned int vector_words);
/* Accepts NULL. */
void cut_points_free(struct cut_points *points);
/* As machine_step, but each result takes the term of the first value that it is proved equal to. */
void cut_points_step(struct cut_points *points, struct machine *machine);

#endif
