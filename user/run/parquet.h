/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Apache Parquet: required columns, plain values and zstd, with one row group in memory. */
#ifndef ORDO_RUN_PARQUET_H
#define ORDO_RUN_PARQUET_H

#include "run/sheet.h"

extern const struct sheet_format parquet_format;

#endif
