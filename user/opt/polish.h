/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Improving a candidate by a static guess at its cost, which takes no samples. */
#ifndef ORDO_OPT_POLISH_H
#define ORDO_OPT_POLISH_H

#include "opt/mutation.h"

/* `weights` are by region. */
double polish_work(const struct candidate *candidate, const double *weights);
/* A lowered mutant whose work has grown by less than a random multiple of `tolerance`; or NULL. */
struct candidate *polish_mutant(const struct mutator *mutator, struct lowering *lowering,
				const struct candidate *parent, const double *weights,
				double tolerance);
/* A graph's first candidate, after a few changes that save instructions, above all in loops. */
void polish_graph(const struct graph *graph, struct code *code);

#endif
