// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of a program's hot functions are searched. */
#include "driver/program_job.h"

#include <math.h>

#include "base/path.h"

#define LEAST_SHARE 0.01
#define SECONDS_PER_FUNCTION 20.0 /* of the budget, for each to be worth starting */

static void open_function(struct program_job *job, size_t index, struct program_function *function)
{
	const struct hot_function *hot = &job->program.recording.profile.functions.at[index];
	struct function_result *result = &job->result->functions.at[index];
	struct buffer why_not = { 0 };

	schema_decode(function_result_schema(), NULL, result);
	free(result->name);
	free(result->file);
	result->name = xstrdup(hot->name);
	result->demangled = hot->demangled ? xstrdup(hot->demangled) : NULL;
	result->file = xstrdup(hot->file);
	result->share = hot->share;
	result->gain = 0;
	function->result = result;
	if (!recorded_function_open(&job->program, index, &function->recorded, &why_not))
		program_leave_out(function, buffer_text(&why_not));
	else if (function->recorded.units.count)
		result->source =
			xstrdup(function->recorded.units.at[0]->command->compilation.sources.at[0]);
	buffer_free(&why_not);
}

/* The one that has the name of the new file; or else the one that takes the most time. */
static const struct binary *choose_binary(const struct program_job *job)
{
	const struct binary *chosen = NULL;
	double most = 0;

	vec_for_each(binary, &job->program.binaries) {
		double share = 0;

		for_each_remaining(function, job) share +=
			function->recorded.binary == *binary ? function->result->share : 0;
		if (share && equals(name_of((*binary)->path), name_of(job->options->patch ?: "")))
			return *binary;
		chosen = share > most ? *binary : chosen;
		most = fmax(most, share);
	}
	return chosen;
}

static bool has_source(const struct program_job *job)
{
	for_each_remaining(function, job) if (function->result->source) return true;
	return false;
}

static void keep_to_one_function(struct program_job *job, size_t index)
{
	for_each_remaining(function, job) if (function != &job->functions.at[index])
		program_leave_out(function, "--function names another");
}

/* What could be neither stored nor patched is searched only where there is nothing else. */
static void keep_to_usable(struct program_job *job)
{
	const struct binary *binary =
		job->options->patch || !has_source(job) ? choose_binary(job) : NULL;

	job->patched = job->options->patch ? binary : NULL;
	for_each_remaining(function, job)
	{
		if (binary && function->recorded.binary != binary)
			program_leave_out(function, "it is in another file");
		else if (!binary && !function->result->source)
			program_leave_out(function, "its compile command is not known");
	}
}

static void keep_hottest(struct program_job *job, double seconds)
{
	struct buffer why_not = { 0 };
	u64 taken = 0;

	for_each_remaining(function, job)
	{
		buffer_truncate(&why_not, 0);
		if (taken == job->options->top && taken)
			buffer_printf(&why_not, "--top takes only %" PRIu64, taken);
		else if (taken && !job->options->top && function->result->share < LEAST_SHARE)
			buffer_printf(&why_not, "it takes too little of the time");
		else if (taken && !job->options->top &&
			 (double)(taken + 1) * SECONDS_PER_FUNCTION > seconds)
			buffer_printf(&why_not, "the budget leaves no time for it");
		else if (!function->result->source)
			recorded_function_unlink(&job->program, &function->recorded, &why_not);
		if (why_not.size)
			program_leave_out(function, buffer_text(&why_not));
		taken += !why_not.size;
	}
	buffer_free(&why_not);
}

int program_plan(struct program_job *job, double deadline)
{
	const struct recording *recording = &job->program.recording;
	size_t named;
	int err = recording_find_function(recording, job->options->function, &named);

	if (err)
		return err;
	while (job->functions.count < recording->profile.functions.count) {
		vec_add(&job->functions);
		vec_add(&job->result->functions);
	}
	for (size_t i = 0; i < job->functions.count; i++)
		open_function(job, i, &job->functions.at[i]);
	if (job->options->function)
		keep_to_one_function(job, named);
	keep_to_usable(job);
	keep_hottest(job, deadline - seconds_now());
	return 0;
}
