// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Without --function, the functions where the time goes are optimised one after another, each in a
 * run of its own whose baseline has the earlier ones' winners. The user's run then confirms them
 * all together against the user's build.
 */
#include "driver/optimize.h"

#include <math.h>

#include "base/process.h"
#include "driver/optimize_function.h"
#include "exec/profile.h"

#define MOST_FUNCTIONS 4
/* A function is taken if it has this share of the time, and its part of the budget is this long. */
#define LEAST_SHARE 0.05
#define LEAST_SECONDS 1.5
/* For the confirmation of all together. */
#define JOINT_SHARE 0.1
#define JOINT_SECONDS 0.8

struct optimize_job {
	struct session_options session;
	struct tune_options tune;
	struct program program;	   /* empty until it is compiled */
	struct starts_record plan; /* only its functions, the hottest first */
};

/* The options for one function, as if --function and --entry had been given. */
static struct session_options options_for(const struct optimize_job *job, const char *function,
					  struct text_map *settings)
{
	struct session_options options = job->session;

	vec_for_each(setting, options.settings)
		text_map_set(settings, setting->name, setting->value);
	options.settings = settings;
	if (equals(function, options.input.function))
		return options;
	text_map_set(settings, "function", function);
	text_map_set(settings, "entry", options.input.entry);
	options.input.function = options.input.compile.function = function;
	options.input.compile.entry = options.input.entry;
	return options;
}

static void plan_function(struct optimize_job *job, const char *name, double share)
{
	*vec_add(&job->plan.functions) = (struct function_record){ xstrdup(name), share, 0 };
}

/* Each session would start a neighbour of its own, so with one there is only one function. */
static void plan_hot_functions(struct optimize_job *job, struct harness *harness)
{
	double seconds = (1 - JOINT_SHARE) * (job->tune.deadline - seconds_now()), total = 0;
	size_t most = job->session.neighbour.path ? 1 : MOST_FUNCTIONS;
	struct hot_functions hot = { 0 };

	profile_functions(harness, &hot);
	vec_for_each(function, &hot) {
		double share = function->share;

		if (function->object != hot.at->object)
			continue;
		total += share;
		if (function == hot.at ||
		    (job->plan.functions.count < most && share >= LEAST_SHARE &&
		     seconds * share / total >= LEAST_SECONDS))
			plan_function(job, function->object->symbols.at[function->symbol].name,
				      share);
	}
	vec_free(&hot);
}

static bool leaves_for_others(const struct function *function)
{
	vec_for_each(block, &function->blocks)
		vec_for_each(insn, &block->insns)
			if (insn->flow == FLOW_CALL || insn->flow == FLOW_INDIRECT ||
			    (insn_ends_block(insn) && insn->fixup_count &&
			     insn_target_block(insn) < 0))
				return true;
	return false;
}

/* Compiles the program, and runs it unless the entry does all its work itself. */
static int plan_by_profile(struct optimize_job *job)
{
	struct session_options options = job->session;
	struct session probe;
	int err = log_check_new(options.folder, options.replaces || options.resumes);

	if (err)
		return err;
	options.folder = options.neighbour.path = options.harness.events = NULL;
	options.traces = false;
	options.data = options.workload.inputs ? options.data : DATA_FIXED;
	err = session_load(&probe, &options, NULL);
	if (!err && !leaves_for_others(probe.input.space->input)) {
		plan_function(job, options.input.function, 1);
	} else if (!err && !(err = session_start(&probe))) {
		plan_hot_functions(job, probe.harness);
		job->session.harness.is_repeat = !job->session.harness.events;
		if (!job->session.harness.events)
			job->session.harness.backend = harness_backend(probe.harness);
	}
	if (!err)
		program_copy_with(&job->program, &probe.input.program, NULL, NULL);
	return session_close(&probe, err, true);
}

/* A run goes on with the function that it chose. */
static int plan_as_before(struct optimize_job *job)
{
	struct run *run;
	int err = run_open_partial(job->session.folder, &run);

	if (!err && run_has(run, RECORD_BASELINE))
		plan_function(job, run->header.function, NAN);
	run_free(run);
	return err;
}

static int plan(struct optimize_job *job)
{
	const struct session_options *options = &job->session;
	int err = 0;

	if (!options->input.compile.function && !options->input.run &&
	    !options->input.model.blocks) {
		if (options->resumes && log_exists(options->folder))
			err = plan_as_before(job);
		if (!err && !job->plan.functions.count)
			err = plan_by_profile(job);
	}
	if (!job->plan.functions.count)
		plan_function(job, options->input.function, NAN);
	return err;
}

/* Replaces `unit`, which is NULL while it is the baseline's, if the function gains. */
static int optimize_in_turn(const struct optimize_job *job, struct optimization *whole, size_t turn,
			    double deadline, struct object **unit)
{
	const struct input *input = &whole->session.input;
	struct function_record *function = &whole->record.functions.at[turn];
	char *folder = xasprintf("%s/function-%zu", job->session.folder, turn + 1);
	struct text_map settings = { 0 };
	struct session_options options = options_for(job, function->name, &settings);
	struct tune_options tune = job->tune;
	struct optimization part;
	struct program program = { 0 };
	struct object *winner = NULL;
	int err;

	options.folder = folder;
	options.replaces = true;
	options.resumes = false;
	options.started = seconds_now();
	tune.deadline = deadline;
	program_copy_with(&program, &input->program, *unit ? input->space->input->object : NULL,
			  *unit ? object_clone_with_file(*unit) : NULL);
	err = optimization_open(&part, &options, &program, tune);
	err = err ?: optimization_find_starts(&part);
	err = err ?: optimization_search(&part);
	err = err ?: optimization_read_winner(&part, &winner);
	if (winner) {
		SWAP(*unit, winner);
		function->gain = part.record.functions.at->gain;
		SWAP(function->start, part.record.functions.at->start);
	}
	whole->record.builds += part.record.builds;
	err = optimization_close(&part, err);
	object_free(winner);
	text_map_free(&settings);
	free(folder);
	return err;
}

/* The caller frees it. */
static char *name_starts(const struct starts_record *record)
{
	struct buffer names = { 0 };

	vec_for_each(function, &record->functions)
		buffer_printf(&names, "%s%s for %s", names.size ? "; " : "", function->start,
			      function->name);
	return (char *)names.bytes;
}

/* Nothing more is searched, so a late deadline only makes the confirmation as long as usual. */
static int confirm_together(const struct optimize_job *job, struct optimization *whole,
			    struct object *unit)
{
	char *name = name_starts(&whole->record);
	char *against = xasprintf("the starts, function by function: %s", name);
	int err = 0;

	whole->options =
		(struct tune_options){ seconds_now() + job->tune.deadline - job->session.started,
				       strategy_find(NULL), .shares = whole->options.shares };
	if (unit)
		err = optimization_add_start(whole, unit, name, against, 1);
	else
		optimization_add_baseline(whole);
	free(name);
	free(against);
	return err ?: optimization_search(whole);
}

static int optimize_several(const struct optimize_job *job, struct optimization *whole)
{
	double end = job->tune.deadline - JOINT_SECONDS -
		     JOINT_SHARE * (job->tune.deadline - job->session.started);
	struct object *unit = NULL;
	double share_left = 0;
	int err = 0;

	vec_for_each(function, &whole->record.functions) {
		share_left += function->share;
		function->start = xstrdup(whole->record.reference);
	}
	for (size_t i = 0; i < whole->record.functions.count && !err && !stop_requested(); i++) {
		double now = seconds_now(), share = whole->record.functions.at[i].share;

		err = optimize_in_turn(job, whole, i, now + (end - now) * share / share_left,
				       &unit);
		share_left -= share;
	}
	if (err)
		object_free(unit);
	return err ?: confirm_together(job, whole, unit);
}

static int carry_out(struct optimize_job *job)
{
	struct text_map settings = { 0 };
	struct session_options options = options_for(job, job->plan.functions.at->name, &settings);
	struct optimization whole;
	int err = optimization_open(&whole, &options,
				    job->program.objects.count ? &job->program : NULL, job->tune);

	if (!whole.record.functions.count)
		SWAP(whole.record.functions, job->plan.functions);
	if (!err && whole.record.functions.count > 1 && !whole.record.start)
		err = optimize_several(job, &whole);
	else if (!err)
		err = optimization_find_starts(&whole) ?: optimization_search(&whole);
	err = optimization_close(&whole, err);
	text_map_free(&settings);
	return err;
}

int optimize_job(const struct session_options *session_options, struct tune_options options)
{
	struct optimize_job job = { *session_options, options };
	int err = plan(&job) ?: carry_out(&job);

	program_free(&job.program);
	schema_free(starts_record_schema(), &job.plan);
	return err;
}
