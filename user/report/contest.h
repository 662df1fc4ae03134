/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A contest's result, as a table or as JSON. */
#ifndef ORDO_REPORT_CONTEST_H
#define ORDO_REPORT_CONTEST_H

#include "run/records.h"

/* `tuned` is the folder of the winner's run if it was tuned, or else NULL. */
int contest_print(const struct contest_record *record, const char *tuned);
int contest_print_json(const struct contest_record *record, const char *tuned, double seconds);

#endif
