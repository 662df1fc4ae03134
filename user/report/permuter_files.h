/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as SchedulePermuter's output. docs/schedule-permuter.md gives the columns. */
#ifndef ORDO_REPORT_PERMUTER_FILES_H
#define ORDO_REPORT_PERMUTER_FILES_H

#include "analyze/profile.h"

/* Writes `permutations`, with `rows` samples of each schedule, `tree`, and each block's graph. */
int permuter_files_write(const struct profile *profile, u32 rows, const char *folder);

#endif
