/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Comma-separated values, after RFC 4180. */
#ifndef ORDO_STORE_CSV_H
#define ORDO_STORE_CSV_H

#include "store/sheet.h"

extern const struct sheet_format csv_format;

#endif
