/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo bench` prints. */
#ifndef ORDO_REPORT_BENCH_H
#define ORDO_REPORT_BENCH_H

#include "driver/bench.h"

void bench_print(const struct bench_report *report);

#endif
