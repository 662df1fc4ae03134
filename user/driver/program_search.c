// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each function is a run of its own, from the build's code. A first round goes by their shares of
 * the time. The rest goes to those in which it found headroom, by the time that its search has
 * saved.
 */
#include "driver/program_job.h"

#include <math.h>

#include "driver/optimize.h"
#include "toolchain/products.h"

#define FIRST_ROUND_SHARE 0.7
/* Every function takes some time to set up, so this much of a first round is shared out evenly. */
#define EVEN_SHARE 0.4
#define LEAST_SECOND_TURN 4.0

static const char *name_for_people(const struct function_result *result)
{
	return result->demangled ?: result->name;
}

static void read_outcome(struct program_function *function, struct run *run)
{
	const struct verdict_record *verdict = &run->verdict;
	struct function_result *result = function->result;

	result->cost = verdict->baseline_cost;
	result->replay_gain = verdict->gain;
	result->replay_gain_low = verdict->gain_low;
	result->replay_gain_high = verdict->gain_high;
	result->gain = verdict->improved ? verdict->gain : 0;
	result->start_gain = run->starts.start_gain;
	result->flags_gain = run->starts.has_flags ? run->starts.flags.gain : 0;
	if (run_has_other_start(run))
		SWAP(result->start, run->starts.start);
	function->is_doubted = verdict->caveats.count;
}

static int optimize_until(struct program_job *job, struct program_function *function,
			  double deadline)
{
	struct session_options session = job->session;
	struct tune_options tune = job->tune;
	struct text_map settings = { 0 };
	struct words names = { 0 };
	struct run *run = NULL;
	int err;

	session.folder = function->folder;
	session.resumes = function->result->seconds > 0;
	session.replaces = !session.resumes;
	session.started = seconds_now();
	session.settings = &settings;
	vec_for_each(setting, job->session.settings)
		text_map_set(&settings, setting->name, setting->value);
	text_map_set(&settings, "function", function->result->name);
	text_map_set(&settings, "recording", job->program.path);
	tune.deadline = deadline;
	vec_for_each(other, &job->functions)
		if (other->result->source && !strchr(other->result->name, '.'))
			words_add(&names, name_for_people(other->result));
	err = recorded_function_enter(&function->recorded, &session);
	session.input.compile.also_kept = &names;
	err = err ?: optimize_job(&session, tune);
	recorded_function_leave(&function->recorded);
	err = err ?: run_open(function->folder, &run);
	if (!err)
		read_outcome(function, run);
	function->result->seconds =
		fmax(function->result->seconds, 0) + seconds_now() - session.started;
	if (!err && !job->session.harness.backend) {
		job->backend = xstrdup(run->calibration.backend);
		job->session.harness.backend = job->backend;
	}
	run_free(run);
	text_map_free(&settings);
	words_free(&names);
	return err;
}

static void take_turn(struct program_job *job, struct program_function *function, double seconds)
{
	struct function_result *result = function->result;

	notice("%s '%s', with %.1f%% of the time, for %.0f s",
	       result->run ? "going on with" : "optimising", name_for_people(result),
	       100 * result->share, seconds);
	if (!result->run) {
		result->run = xasprintf("function-%zu", ++job->runs);
		function->folder = xasprintf("%s/%s", job->folder, result->run);
	}
	if (optimize_until(job, function, seconds_now() + seconds)) {
		result->gain = 0;
		program_leave_out(function, "its search failed, as is said above");
	} else if (result->gain) {
		notice("it gains %.1f%% on captured calls", 100 * result->gain);
	}
}

static void hold_first_round(struct program_job *job, double deadline)
{
	double shares = 0, count = 0, left = 1;

	for_each_remaining(function, job)
	{
		shares += function->result->share;
		count++;
	}
	if (count > 1)
		deadline -= (1 - FIRST_ROUND_SHARE) * (deadline - seconds_now());
	for_each_remaining(function, job)
	{
		double part =
			EVEN_SHARE / count + (1 - EVEN_SHARE) * function->result->share / shares;

		if (stop_requested())
			program_leave_out(function, "ordo was stopped before its turn");
		else
			take_turn(job, function, fmax(deadline - seconds_now(), 0) * part / left);
		left -= part;
	}
}

/* A gain that came with flags shows no headroom, unless it has yet to be confirmed. */
static double headroom(const struct function_result *result)
{
	double given = result->gain ? fmax(result->flags_gain, 0) : 0;
	double searched = 1 - (1 - result->replay_gain) / (1 - given);

	return result->share * fmax(searched, 0);
}

static void hold_second_round(struct program_job *job, double deadline)
{
	double left = 0;

	for_each_remaining(function, job) left += headroom(function->result);
	/* The coolest come first, so that time that is too short for them goes to the others. */
	for (size_t i = job->functions.count; i-- && !stop_requested();) {
		struct program_function *function = &job->functions.at[i];
		double own = function->result->reason ? 0 : headroom(function->result);
		double seconds = (deadline - seconds_now()) * fmin(own / left, 1);

		if (own && seconds >= LEAST_SECOND_TURN)
			take_turn(job, function, seconds);
		left -= own;
	}
}

void program_search(struct program_job *job, double deadline)
{
	char *products = xasprintf("%s/compiled", job->folder);

	products_keep_in(products);
	hold_first_round(job, deadline);
	hold_second_round(job, deadline);
	products_keep_in(NULL);
	free(products);
	for_each_remaining(function, job) if (!function->result->gain)
		program_leave_out(function, "no clear gain was found");
}
