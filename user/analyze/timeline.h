/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples in the order in which they were taken. */
#ifndef ORDO_ANALYZE_TIMELINE_H
#define ORDO_ANALYZE_TIMELINE_H

#include "analyze/profile.h"

/* Adds "interference", over time, and "visiting_order", whether that order shows in the costs. */
int timeline_describe(const struct profile *profile, json_t *analysis);

#endif
