/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The winner's synthesised rules, each as a report of a missed optimisation. */
#ifndef ORDO_REPORT_SYNTHESIS_H
#define ORDO_REPORT_SYNTHESIS_H

#include "run/records.h"

void synthesis_print(const struct verdict_record *verdict);

#endif
