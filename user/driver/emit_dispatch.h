/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing one unit with the winners of runs on several CPU models. */
#ifndef ORDO_DRIVER_EMIT_DISPATCH_H
#define ORDO_DRIVER_EMIT_DISPATCH_H

#include "base/words.h"

/* The rest of the unit is the first run's. */
int emit_dispatch(const struct words *folders, const char *path);

#endif
