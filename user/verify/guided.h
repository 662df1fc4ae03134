/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The proof for functions that take other decisions: loops are unrolled, work has left a loop or
 * crossed a branch, a branch has become a select. They meet at the other's joins, whose waypoints
 * say where the source then is.
 *
 * As in SSA form, what is the same at every arrival keeps its term, and only the rest gets a new
 * variable. So a value that was computed early is still known where the source computes it.
 */
#ifndef ORDO_VERIFY_GUIDED_H
#define ORDO_VERIFY_GUIDED_H

#include "verify/agreement.h"

/* Borrows the waypoints. */
void guided_prove(struct agreement *agreement, struct waypoints waypoints);

#endif
