/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a schedule settles at several distinct costs. */
#ifndef ORDO_ANALYZE_MODES_H
#define ORDO_ANALYZE_MODES_H

#include "base/base.h"

#define MOST_MODES 4

/* The number of tight, well-separated groups among sorted costs: at least 1. */
u32 modes_count(const double *sorted, size_t count);

#endif
