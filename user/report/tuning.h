/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a tuning adds to a run's summary at a terminal. */
#ifndef ORDO_REPORT_TUNING_H
#define ORDO_REPORT_TUNING_H

#include "run/run.h"

/* The gain from placement, what each kind of move and each rule gave, and the files to ship. */
void tuning_print_details(const struct run *run);

#endif
