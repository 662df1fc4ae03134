/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user asks of optimising a whole program. */
#ifndef ORDO_DRIVER_PROGRAM_OPTIONS_H
#define ORDO_DRIVER_PROGRAM_OPTIONS_H

#include "base/base.h"

#define PROGRAM_RECORDING_FILE "program.rec"

struct program_options {
	char *const *command; /* or else NULL, and there is a recording */
	const char *recording;
	const char *function;	      /* the only one to take, or NULL */
	const char *patch, *database; /* as for --patch and --compile-commands; may be NULL */
	u64 top;		      /* functions at most */
};

#endif
