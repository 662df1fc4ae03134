/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tuning's result for people at a terminal. */
#ifndef ORDO_REPORT_TUNING_H
#define ORDO_REPORT_TUNING_H

#include <stdbool.h>

/* The summary, the gain from placement, what each move and rule gave, and the files to ship. */
int tuning_print(const char *folder, bool as_json);

#endif
