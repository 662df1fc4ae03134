/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's result for people at a terminal. */
#ifndef ORDO_REPORT_TERMINAL_H
#define ORDO_REPORT_TERMINAL_H

#include "analyze/summary.h"

/* The verdict, a histogram, and the best order beside the compiler's. */
void terminal_print_summary(const struct run *run, const struct ranking *ranking,
			    const json_t *summary);
/* The "schedules" and "exact" of a JSON object, made readable. The caller frees it. */
char *terminal_count(const json_t *owner);

#endif
