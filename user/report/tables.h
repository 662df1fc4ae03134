/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as the tables of `ordo export`. */
#ifndef ORDO_REPORT_TABLES_H
#define ORDO_REPORT_TABLES_H

#include "analyze/profile.h"
#include "run/sheet.h"

/* Writes schedules and samples into a folder, and on request the decision tree. */
int tables_export(const struct profile *profile, const struct sheet_format *format,
		  const char *folder, bool with_tree);
/* A column for each counter. */
void tables_add_counters(struct sheet *sheet, const struct profile *profile, enum cell_type type);

#endif
