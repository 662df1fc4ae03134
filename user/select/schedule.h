/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A first order, in which values are made just before they are needed and chains stay whole. */
#ifndef ORDO_SELECT_SCHEDULE_H
#define ORDO_SELECT_SCHEDULE_H

#include "select/net.h"

struct placed {
	u32 node; /* 0 clears both carriers */
	u8 carrier;
	bool is_amid_chain;
};

struct schedule {
	VEC(struct placed) order; /* the blocks follow each other */
	size_t *block_ends;
};

/*
 * With `pairs`, a chain runs beside the one that feeds it. Where two chains wait for each other, it
 * cuts one in the net, whose flags must be legal. False if that does not help.
 */
bool schedule_make(struct net *net, feature_set features, bool pairs, struct schedule *schedule);
void schedule_free(struct schedule *schedule);

#endif
