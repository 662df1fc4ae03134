/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two files hold the same function. */
#ifndef ORDO_DRIVER_VERIFY_H
#define ORDO_DRIVER_VERIFY_H

#include "base/json.h"
#include "driver/input.h"

/* Of the two files, within that time once they are compiled. `result` has docs/verify.md's keys. */
int verify_files(const struct input_options *options, double seconds, json_t **result);

#endif
