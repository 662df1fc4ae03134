/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making whole chains of the carries that the source adds in one by one. */
#ifndef ORDO_SELECT_CARRIES_H
#define ORDO_SELECT_CARRIES_H

#include "select/net.h"

/*
 * An addition of only a carry goes, where a neighbour in its column can take that carry in. So
 * `a + b + carry` becomes one step of a chain, and a row of `a * b + t + carry` two chains.
 */
void carries_join(struct net *net);
/*
 * Where a word and its product by 2^k - 1 meet in a column, shifts take their place. A Montgomery
 * reduction by a prime that ends in ones loses products that way.
 */
void carries_absorb_products(struct net *net);

#endif
