/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The verdict on two versions of a function, for people. */
#ifndef ORDO_REPORT_VERIFICATION_H
#define ORDO_REPORT_VERIFICATION_H

#include "base/json.h"

void verification_print(json_t *result, const char *first_path, const char *second_path);

#endif
