/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run claims, and what the claim rests on, for people at a terminal. */
#ifndef ORDO_REPORT_VERDICT_H
#define ORDO_REPORT_VERDICT_H

#include "analyze/summary.h"

void verdict_print(const struct summary *summary);

#endif
