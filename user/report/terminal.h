/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's result for people at a terminal. */
#ifndef ORDO_REPORT_TERMINAL_H
#define ORDO_REPORT_TERMINAL_H

#include "analyze/summary.h"

/* The verdict, a histogram, and the best order beside the compiler's. */
void terminal_print_summary(const struct run *run, const struct ranking *ranking);
/* Opens a run, and prints that or its JSON. */
int terminal_print_run(const char *folder, bool as_json);

/* A decimal count of schedules, made readable. The caller frees it. */
char *terminal_count(const char *schedules, bool exact);
/* A space and a number; or a dash, for what the data leave undefined. */
void terminal_print_cell(double value, int width, int decimals);

#endif
