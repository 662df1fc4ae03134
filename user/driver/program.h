/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo optimize` for a whole program: record it, search, confirm in it, and keep. */
#ifndef ORDO_DRIVER_PROGRAM_H
#define ORDO_DRIVER_PROGRAM_H

#include "driver/program_result.h"
#include "driver/tune.h"

#define PROGRAM_RECORDING_FILE "program.rec"

struct program_options {
	char *const *command; /* or else NULL, and there is a recording */
	const char *recording;
	const char *function;	      /* the only one to take, or NULL */
	const char *patch, *database; /* as for --patch and --compile-commands; may be NULL */
	u64 top;		      /* functions at most */
};

/* The tuning options' deadline is for all of it. The caller frees `result` in any case. */
int program_job(const struct program_options *options,
		const struct session_options *session_options, struct tune_options tune,
		struct program_result *result);

#endif
