/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Known ways in which an order can cost time, as facts that hold for some schedules. */
#ifndef ORDO_ANALYZE_MECHANISMS_H
#define ORDO_ANALYZE_MECHANISMS_H

#include "analyze/profile.h"

struct mechanism {
	const char *name;
	const char *phrase; /* what such a schedule does, after "orders that" */
	double *holds;	    /* by schedule, 0 or 1 */
};

#define MECHANISMS 3

/* They concern the hot block, which schedules run with on a cache-line boundary. */
void mechanisms_of(const struct profile *profile, struct mechanism mechanisms[MECHANISMS]);
void mechanisms_free(struct mechanism mechanisms[MECHANISMS]);

#endif
