/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each instruction that some calls of the entry run, in order, and the address that it touches.
 * The calls are those of the harness's samples, on their data.
 */
#ifndef ORDO_EXEC_ITINERARY_H
#define ORDO_EXEC_ITINERARY_H

#include "exec/harness.h"

/* An instruction of the image, or of a library. */
struct stop {
	u64 address;
	struct insn insn;
	u64 visits;
};

struct visit {
	u32 stop;
	bool starts_call;
	u64 access; /* 0 if there is none, or it is not known */
};

struct itinerary {
	VEC(struct stop) stops; /* in the order of their first visits */
	VEC(struct visit) visits;
	double calls; /* whole ones, weighted as the harness weights their costs */
};

/*
 * Gives up on a call after `most` instructions, which is all that a run of several may have too.
 * Returns false after appending a reason. No version may have been queued on the harness yet.
 */
bool itinerary_follow(struct harness *harness, u64 most, struct itinerary *itinerary,
		      struct buffer *why_not);
void itinerary_free(struct itinerary *itinerary);

static inline const struct stop *itinerary_stop(const struct itinerary *itinerary, size_t visit)
{
	return &itinerary->stops.at[itinerary->visits.at[visit].stop];
}

#endif
