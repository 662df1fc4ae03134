/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The costs of a run's enumerated schedules, around the baseline and the best. */
#ifndef ORDO_REPORT_HISTOGRAM_H
#define ORDO_REPORT_HISTOGRAM_H

#include "analyze/summary.h"

/* Prints nothing for fewer than two schedules. */
void histogram_print(const struct summary *summary, const struct ranking *ranking);

#endif
