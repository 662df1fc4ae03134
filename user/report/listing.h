/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ORDO_REPORT_LISTING_H
#define ORDO_REPORT_LISTING_H

#include "sched/selection.h"

/* A line of JSON for each schedule. It refuses a huge number unless the user set a bound. */
int listing_print(const struct selection *selection, bool is_bounded);

#endif
