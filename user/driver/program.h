/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo optimize` for a whole program: record it, search, confirm in it, and keep. */
#ifndef ORDO_DRIVER_PROGRAM_H
#define ORDO_DRIVER_PROGRAM_H

#include "driver/program_options.h"
#include "driver/program_result.h"
#include "driver/tune.h"

/* The tuning options' deadline is for all of it. The caller frees `result` in any case. */
int program_job(const struct program_options *options,
		const struct session_options *session_options, struct tune_options tune,
		struct program_result *result);

#endif
