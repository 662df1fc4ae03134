/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of a kernel's time each selected block takes. */
#ifndef ORDO_SEARCH_SHARES_H
#define ORDO_SEARCH_SHARES_H

#include "search/arena.h"

/* Fills one share for each of the space's selected blocks. They add up to 1. */
int shares_measure(struct arena *arena, double *shares);

#endif
