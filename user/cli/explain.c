// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explain.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/recorded.h"
#include "report/explanation.h"

#define DEFAULT_FOLLOWED 5000000
#define MOST_FOLLOWED 100000000

static const struct option_group explain_group = {
	"Experiments",
	(const struct option_spec[]){
		{ "again", OPTION_FLAG, NULL, "repeat them even if the run has their results" },
		{ "follow", OPTION_NUMBER, "N",
		  "the most instructions to follow in a call (default 5000000)", 1, MOST_FOLLOWED },
		{ "core", OPTION_NUMBER, "N", "the CPU to measure on (default: a free one)", 0,
		  8191 },
		{ "recording", OPTION_TEXT, "FILE",
		  "where the run's recording is now, if it has moved" },
		COMPILE_COMMANDS_OPTION,
		JSON_OPTION,
		{ 0 } }
};

/* Takes a run's own settings. Users cannot give them, since another kernel would be explained. */
static const struct command remeasuring = {
	"explain",
	.groups = { &explain_group, &tune_group, &measure_group, &function_group, &model_group,
		    &compile_group },
};

static int take_settings(const struct invocation *given, const struct run *run,
			 struct invocation *own)
{
	static const char *const passed[] = { "core", "recording", "compile-commands" };
	static const char *const stored[] = { "seed",	"timeout", "compile-commands", "cc",
					      "cflags", "march",   "optimize" };
	int err = invocation_default(own, "backend", "tsc")
			  ?: invocation_default(own, "output", run->folder);

	words_add(&own->operands, run->folder);
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		if (!err && option_given(given, passed[i]))
			err = invocation_default(own, passed[i], option_text(given, passed[i]));
	for (size_t i = 0; i < ARRAY_SIZE(stored); i++)
		if (!err && text_map_get(&run->header.settings, stored[i]))
			err = invocation_default(own, stored[i],
						 text_map_get(&run->header.settings, stored[i]));
	return err;
}

static int check_recording(const struct invocation *own, const struct run *run)
{
	const char *path =
		option_text(own, "recording") ?: text_map_get(&run->header.settings, "recording");

	if (!path || access(path, F_OK) == 0)
		return 0;
	return fail(ENOENT,
		    "the experiments on %s need the calls in %s, which is not there; give "
		    "--recording FILE if it has moved. 'ordo report' works without it",
		    run->folder, path);
}

static int measure(struct invocation *own, u64 most_followed, struct explanation_record *record)
{
	struct recorded_operand recorded;
	struct session_options options;
	int err = measuring_read_options(own, &options);

	if (err)
		return err;
	err = recorded_operand_open(own, &options, &recorded);
	options.folder = NULL;
	err = err ?: explain_job(&options, most_followed, record);
	recorded_operand_close(&recorded);
	return err;
}

static int experiment_on(const struct invocation *invocation, struct run *run)
{
	struct invocation own = { &remeasuring, .started = invocation->started };
	struct explanation_record record = { 0 };
	int err;

	if (run_has(run, RECORD_EXPLANATION) && !option_given(invocation, "again"))
		return 0;
	err = take_settings(invocation, run, &own) ?: check_recording(&own, run);
	err = err ?: measure(&own, option_number(invocation, "follow", DEFAULT_FOLLOWED), &record);
	err = err ?: explain_store(run, &record);
	schema_free(explanation_record_schema(), &record);
	invocation_free(&own);
	return err;
}

/* A function that cannot be measured is still listed. */
static int explain_program(const struct invocation *invocation, const char *folder)
{
	struct program_explanation program;
	int err = program_explanation_open(folder, &program), failure = 0;

	vec_for_each(function, &program.functions)
		if (!err && function->has_run)
			failure = experiment_on(invocation, function->run) ?: failure;
	program_explanation_close(&program);
	if (err)
		return err;
	err = program_explanation_open(folder, &program);
	if (!err && option_given(invocation, "json"))
		schema_print(program_explanation_schema(), &program);
	else if (!err)
		explanation_print_program(&program);
	program_explanation_close(&program);
	return err ?: failure;
}

static int explain(struct invocation *invocation)
{
	const char *folder = invocation->operands.at[0];
	struct explanation explanation;
	struct run *run = NULL;
	int err;

	if (program_run_exists(folder))
		return explain_program(invocation, folder);
	err = run_open(folder, &run) ?: experiment_on(invocation, run);
	if (!err) {
		explanation = explanation_of(run, folder);
		if (option_given(invocation, "json"))
			schema_print(explanation_schema(), &explanation);
		else
			explanation_print(&explanation);
		schema_free(explanation_schema(), &explanation);
	}
	run_free(run);
	return err;
}

static const struct command command_explain = {
	"explain",
	"RUN",
	"Say what limits a run's baseline and its winner, what changed, and what to run next",
	"  ordo explain run\n"
	"  ordo explain run --again --json | jq .winner.limit\n",
	1,
	1,
	{ &explain_group },
	explain,
};
REGISTER_COMMAND(command_explain);
