/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the steps of optimising a program share. */
#ifndef ORDO_DRIVER_PROGRAM_JOB_H
#define ORDO_DRIVER_PROGRAM_JOB_H

#include "driver/program_options.h"
#include "driver/program_result.h"
#include "driver/program_trial.h"
#include "driver/tune.h"

/* One for each hot function. It goes on until its result has a reason. */
struct program_function {
	struct recorded_function recorded;
	struct function_result *result;
	char *folder;	 /* of its run */
	bool is_doubted; /* its claim has a caveat */
};

struct program_job {
	const struct program_options *options;
	struct session_options session;
	struct tune_options tune;
	char *folder; /* absolute */
	struct program_input input;
	struct recorded_program program;
	const struct binary *patched; /* the file that --patch is about, or NULL */
	VEC(struct program_function) functions;
	struct program_result *result;
	size_t runs;   /* of functions, so far */
	char *backend; /* that the first of them chose */
};

#define for_each_remaining(function, job)         \
	vec_for_each(function, &(job)->functions) \
		if (!function->result->reason)

static inline void program_leave_out(struct program_function *function, const char *reason)
{
	function->result->reason = xstrdup(reason);
}

/* Chooses the functions that fit before the deadline. */
int program_plan(struct program_job *job, double deadline);
/* Leaves those that gain on captured calls. */
void program_search(struct program_job *job, double deadline);
/* Leaves those with which the program passes its trial. */
void program_confirm(struct program_job *job);
/* How long that should be given. */
double program_confirm_seconds(const struct program_job *job);

#endif
