/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of runs, for people at a terminal. */
#ifndef ORDO_REPORT_COMPARISON_H
#define ORDO_REPORT_COMPARISON_H

#include "analyze/comparison.h"

void comparison_print(const struct comparison *comparison);

#endif
