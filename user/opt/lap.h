/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A copy of a counted loop's header for a later iteration. Induction variables keep their present
 * values: the distance goes into the offsets of addresses, or is added where a value needs it.
 */
#ifndef ORDO_OPT_LAP_H
#define ORDO_OPT_LAP_H

#include "opt/induction.h"

struct lap {
	const struct counted_loop *loop;
	struct transcript transcript;
	u32 number; /* 0 is the present iteration */
};

/* Into the open piece. The caller frees its transcript. */
struct lap lap_begin(struct draft *draft, const struct counted_loop *loop, u32 number);
/* Not for those that only count. The copy is valid until the next node is added. */
struct node *lap_add(struct lap *lap, const struct node *node);
/* The copy of one of the header's values. */
u16 lap_value(struct lap *lap, u16 value);

#endif
