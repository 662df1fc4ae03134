/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that `ordo analyze` says of a run, as JSON. docs/analysis.md defines each key. */
#ifndef ORDO_ANALYZE_ANALYSIS_H
#define ORDO_ANALYZE_ANALYSIS_H

#include "analyze/profile.h"

#define DEFAULT_CLUSTERS 15

/* The caller releases `*analysis`, even if this fails. */
int analysis_of(const struct profile *profile, u32 clusters, json_t **analysis);

#endif
