/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From any permutation of a region's nodes to the nearest valid order. */
#ifndef ORDO_OPT_ORDERING_H
#define ORDO_OPT_ORDERING_H

#include "opt/candidate.h"

/* For each place in the order. */
struct flag_state {
	bool are_live; /* before the node there */
	bool clears;   /* both carriers must be cleared first */
	u8 carrier;
};

/*
 * Goes through the plan's order, and pulls forward whatever a node needs. A flag range opens only
 * when nothing that it needs would destroy it. `states` has one more entry than there are nodes.
 * False if regrouping has made a circle.
 */
bool ordering_repair(const struct region *region, struct plan *plan, struct flag_state *states);

#endif
