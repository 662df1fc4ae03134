/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Schedules grouped by cost, and the sequences of instruction types that mark each group. */
#ifndef ORDO_ANALYZE_CLUSTERS_H
#define ORDO_ANALYZE_CLUSTERS_H

#include "analyze/profile.h"

/* At most `wanted` clusters, fastest first. */
json_t *clusters_of(const struct profile *profile, u32 wanted);

#endif
