/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a program with some of its functions' winners in it, by turns with the program as it is.
 */
#ifndef ORDO_DRIVER_PROGRAM_TRIAL_H
#define ORDO_DRIVER_PROGRAM_TRIAL_H

#include "driver/ab.h"
#include "driver/program_input.h"
#include "driver/recorded.h"

/* A function whose run has a confirmed gain. */
struct candidate_function {
	const struct recorded_function *function;
	const char *run;
};

struct program_trial {
	const struct recording *recording;
	const struct program_input *input;
	const char *folder; /* for copies that cannot lie beside their originals */
	const struct candidate_function *candidates;
	size_t count;
	double seconds;
};

/* These return false after appending a reason about the candidates, of the form "it ...". */

/* Gives the file with those of the candidates that belong to it. */
bool program_trial_patch(const struct binary *binary, const struct candidate_function *candidates,
			 size_t count, struct buffer *file, struct buffer *why_not);
/* Passes unless the program is slower with them, or prints or ends otherwise. */
bool program_trial_pass(const struct program_trial *trial, struct ab_result *result,
			struct buffer *why_not);

#endif
