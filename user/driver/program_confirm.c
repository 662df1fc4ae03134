// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of the winners the program itself accepts. */
#include "driver/program_job.h"

#include <math.h>

#define CONFIRM_SHARE 0.15
#define FEWEST_RUNS (2 * (AB_LEAST_RUNS + 1)) /* in a trial */

static double shortest_trial(const struct program_job *job)
{
	return FEWEST_RUNS * job->program.recording.profile.seconds;
}

double program_confirm_seconds(const struct program_job *job)
{
	if (job->program.recording.profile.was_ended)
		return 0;
	return fmax(CONFIRM_SHARE * (job->tune.deadline - job->session.started),
		    shortest_trial(job));
}

static size_t count_remaining(const struct program_job *job)
{
	size_t count = 0;

	for_each_remaining(function, job) count++;
	return count;
}

static struct candidate_function candidate_of(const struct program_function *function)
{
	return (struct candidate_function){ &function->recorded, function->folder };
}

static void leave_all_out(struct program_job *job, const char *reason)
{
	for_each_remaining(function, job) program_leave_out(function, reason);
}

static void check_patches(struct program_job *job)
{
	for_each_remaining(function, job)
	{
		struct candidate_function candidate = candidate_of(function);
		struct buffer file = { 0 }, why_not = { 0 };

		if (!program_trial_patch(function->recorded.binary, &candidate, 1, &file, &why_not))
			function->result->reason =
				xasprintf("the program cannot try it: %s", buffer_text(&why_not));
		buffer_free(&file);
		buffer_free(&why_not);
	}
}

static void note_gain(struct program_job *job, const struct ab_result *result)
{
	job->result->program = (struct program_gain){ result->gain.mean,    result->gain.low,
						      result->gain.high,    result->seconds[0],
						      result->runs,	    result->has_same_output,
						      result->output_varies };
}

/* Of one function; or of all that remain, if that is NULL. */
static bool passes(struct program_job *job, const struct program_function *only, double seconds,
		   struct buffer *why_not)
{
	VEC(struct candidate_function) candidates = { 0 };
	struct ab_result result;
	bool has_passed;

	for_each_remaining(function, job) if (!only || function == only)
		vec_push(&candidates, candidate_of(function));
	buffer_truncate(why_not, 0);
	has_passed = program_trial_pass(
		&(struct program_trial){ &job->program.recording, &job->input, job->folder,
					 candidates.at, candidates.count, fmax(seconds, 1e-3) },
		&result, why_not);
	if (has_passed && !only)
		note_gain(job, &result);
	vec_free(&candidates);
	return has_passed;
}

static void try_alone(struct program_job *job, struct program_function *function, double seconds)
{
	struct buffer why_not = { 0 };

	notice("trying '%s' alone in the program",
	       function->result->demangled ?: function->result->name);
	if (!passes(job, function, seconds, &why_not))
		program_leave_out(function, buffer_text(&why_not));
	function->is_doubted = false;
	buffer_free(&why_not);
}

/* Or the others' gains could hide its loss. Half of the time stays for all together. */
static void try_doubted(struct program_job *job, double seconds)
{
	double doubted = 0, each;

	for_each_remaining(function, job) doubted += function->is_doubted;
	each = fmax(seconds / 2 / doubted, shortest_trial(job));
	for_each_remaining(function, job)
	{
		if (!function->is_doubted || count_remaining(job) < 2 ||
		    seconds < 2 * shortest_trial(job))
			continue;
		try_alone(job, function, each);
		seconds -= each;
	}
}

static void try_together(struct program_job *job, double seconds)
{
	size_t count = count_remaining(job);
	struct buffer why_not = { 0 };

	notice("trying the program with %zu new function%s", count, count == 1 ? "" : "s");
	if (passes(job, NULL, seconds, &why_not))
		return;
	if (count > 1 && !stop_requested())
		for_each_remaining(function, job) try_alone(job, function, seconds / (double)count);
	if (count_remaining(job) == count ||
	    (count_remaining(job) && !passes(job, NULL, seconds / 2, &why_not)))
		leave_all_out(job, buffer_text(&why_not));
	buffer_free(&why_not);
}

void program_confirm(struct program_job *job)
{
	double least = program_confirm_seconds(job) / 2;

	if (job->program.recording.profile.was_ended)
		leave_all_out(job, "the program did not end by itself, so it cannot try it");
	check_patches(job);
	try_doubted(job, job->tune.deadline - seconds_now());
	if (count_remaining(job))
		try_together(job, CLAMP(job->tune.deadline - seconds_now(), least, 2 * least));
}
