/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo optimize`. */
#ifndef ORDO_DRIVER_OPTIMIZE_H
#define ORDO_DRIVER_OPTIMIZE_H

#include "driver/tune.h"

/* Writes the run, with best.s and best.o. The options' deadline is for all of it. */
int optimize_job(const struct session_options *session_options, struct tune_options options);

#endif
