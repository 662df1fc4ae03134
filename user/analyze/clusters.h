/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Schedules grouped by cost, and the sequences of instruction types that mark each group. */
#ifndef ORDO_ANALYZE_CLUSTERS_H
#define ORDO_ANALYZE_CLUSTERS_H

#include "analyze/profile.h"

struct pattern {
	VEC(char *) types;
	double per_schedule,
		overall; /* occurrences in a schedule: of the cluster, and of the run */
};

struct cluster {
	u64 schedules;
	double cost, low, high;
	VEC(struct pattern) patterns; /* the most typical first */
};

struct clusters {
	struct cluster *at;
	size_t count, room;
};

/* At most `wanted` clusters, fastest first. */
struct clusters clusters_of(const struct profile *profile, u32 wanted);

#endif
