/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Comma-separated values, after RFC 4180. */
#ifndef ORDO_RUN_CSV_H
#define ORDO_RUN_CSV_H

#include "run/sheet.h"

extern const struct sheet_format csv_format;

#endif
