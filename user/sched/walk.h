/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Graphs whose orders are too dear to count. An order is then a walk: at each step, a choice among
 * the nodes that are ready. Its code has those choices as digits, the first one lowest, so that
 * code 0 is again the input's order and every small number is the code of some order.
 */
#ifndef ORDO_SCHED_WALK_H
#define ORDO_SCHED_WALK_H

#include <gmp.h>

#include "base/random.h"
#include "sched/dag.h"

/* Estimates the orders of the nodes from `first` up to `end`, by importance sampling. */
void walk_estimate(const struct dag *dag, u32 first, u32 end, mpz_t count);
/* Draws an order. Any can come out, but they are only roughly equally likely. */
void walk_draw(const struct dag *dag, struct random *random, u16 *order);

/* Takes an order's digits off the low end of `code`. */
void walk_decode(const struct dag *dag, mpz_t code, u16 *order);
/* Puts them on again. */
void walk_encode(const struct dag *dag, const u16 *order, mpz_t code);

#endif
