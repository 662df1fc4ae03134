/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing among cones that overlap, of which only one can be replaced. */
#ifndef ORDO_SYNTH_PACKING_H
#define ORDO_SYNTH_PACKING_H

#include "synth/cone.h"

struct site {
	struct cone cone;
	u32 question;  /* its owner's */
	double weight; /* likewise */
	double worth;  /* of replacing it; 0 if that cannot be done */
	bool is_chosen;
};

struct sites {
	struct site *at;
	size_t count, room;
};

/*
 * Sorts the sites, the best first, and marks a set in which no two share a dying node. It asks
 * `admits` about a site only just before it would choose it.
 */
void sites_pack(struct sites *sites, bool (*admits)(void *context, const struct site *site),
		void *context);

#endif
