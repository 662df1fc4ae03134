/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A column is a tree of additions whose results in between go nowhere else, and whose carries all
 * go into one next column, or nowhere. Its operands and its carries in may trade places.
 */
#ifndef ORDO_SELECT_COLUMNS_H
#define ORDO_SELECT_COLUMNS_H

#include "select/net.h"

#define NO_COLUMN 0

struct columns {
	const struct net *net;
	u32 *roots; /* by node; NO_COLUMN for what is no sum */
	u32 *next;  /* by root */
};

/* The uses must be counted. */
struct columns columns_find(const struct net *net);
void columns_free(struct columns *columns);

/* The sum of its own column that a sum's result goes into, or 0. */
u32 columns_parent(const struct columns *columns, u32 node);
/* Whether its carries go nowhere, or are all known to be 0. */
bool columns_is_last(const struct columns *columns, u32 node);
/* The root of the column that its carries go into, or NO_COLUMN. */
u32 columns_next(const struct columns *columns, u32 node);

#endif
