/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'ordo noise' prints for people. */
#ifndef ORDO_REPORT_NOISE_H
#define ORDO_REPORT_NOISE_H

#include "analyze/noise_report.h"

void noise_print(const struct noise_report *report);

#endif
