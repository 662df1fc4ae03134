/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Apache Parquet: required columns, plain values and zstd, with one row group in memory. */
#ifndef ORDO_STORE_PARQUET_H
#define ORDO_STORE_PARQUET_H

#include "store/sheet.h"

extern const struct sheet_format parquet_format;

#endif
