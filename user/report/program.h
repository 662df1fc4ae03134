/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What optimising a program came to, for people at a terminal. */
#ifndef ORDO_REPORT_PROGRAM_H
#define ORDO_REPORT_PROGRAM_H

#include "driver/program_result.h"

void program_result_print(const struct program_result *result, const char *folder);

#endif
