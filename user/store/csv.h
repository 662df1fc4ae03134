/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as schedules.csv and samples.csv. */
#ifndef ORDO_STORE_CSV_H
#define ORDO_STORE_CSV_H

#include "store/run.h"

int csv_export(const struct run *run, const char *folder);

#endif
