/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An analysis, for people at a terminal. */
#ifndef ORDO_REPORT_ANALYSIS_H
#define ORDO_REPORT_ANALYSIS_H

#include "analyze/analysis.h"

/* All that it adds to its summary. */
void analysis_print(const struct analysis *analysis);

#endif
