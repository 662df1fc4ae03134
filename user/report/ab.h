/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How two commands compare. */
#ifndef ORDO_REPORT_AB_H
#define ORDO_REPORT_AB_H

#include "driver/ab.h"

void ab_print(const struct ab_options *options, const struct ab_result *result);
void ab_print_json(const struct ab_options *options, const struct ab_result *result);

#endif
