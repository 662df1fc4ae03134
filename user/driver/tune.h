/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo tune`. */
#ifndef ORDO_DRIVER_TUNE_H
#define ORDO_DRIVER_TUNE_H

#include "driver/session.h"
#include "search/tune.h"

/*
 * Tunes `program`, which it takes over, or else the options' input, and writes best.s and best.o.
 * The options' shares and models are its own to find, and their deadline is for all of it.
 */
int tune_job(const struct session_options *session_options, struct program *program,
	     struct tune_options options);

#endif
