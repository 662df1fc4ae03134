// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/noise.h"

#include "base/process.h"
#include "cli/commands.h"
#include "cli/measuring.h"
#include "search/noise_survey.h"

#define DEFAULT_SCHEDULES 32

static int survey(const struct invocation *invocation, struct measuring *measuring,
		  const struct noise_options *options)
{
	struct selection_options wanted = input_selection_options(invocation);
	struct selection selection;
	json_t *result = NULL;
	int err;

	wanted.sample = wanted.sample ?: DEFAULT_SCHEDULES;
	selection_init(&selection, measuring->input.space, &wanted);
	stop_catch_signals();
	err = noise_survey(&measuring->study, &selection, options, &result);
	if (!err && option_given(invocation, "json"))
		json_print(result);
	else if (!err)
		noise_print(result);
	json_decref(result);
	selection_free(&selection);
	return err;
}

static int run(struct invocation *invocation)
{
	const char *path = option_text(invocation, "perfetto");
	bool must_trace = path || option_given(invocation, "trace");
	struct buffer perfetto = { 0 };
	struct noise_options options = { option_number(invocation, "samples", 0),
					 must_trace ? TRACE_ALWAYS : TRACE_IF_ALLOWED,
					 path ? &perfetto : NULL };
	struct measuring measuring;
	int err;

	if (option_given(invocation, "no-trace") && must_trace)
		return fail(EUSAGE, "--no-trace cannot go with --trace or --perfetto");
	if (option_given(invocation, "no-trace"))
		options.tracing = TRACE_NEVER;
	err = measuring_load(invocation, &measuring);
	err = err ?: survey(invocation, &measuring, &options);
	measuring_free(&measuring);
	if (!err && path)
		err = buffer_write_file(&perfetto, path, 0666);
	buffer_free(&perfetto);
	return err;
}

static const struct option_group noise_group = {
	"The comparison",
	(const struct option_spec[]){
		{ "sample", OPTION_NUMBER, "N", "schedules, drawn at random (default 32)", 1,
		  NOISE_MAX_SCHEDULES },
		{ "samples", OPTION_NUMBER, "N",
		  "of each under each backend (default: for about 2 s)", 2, NOISE_MAX_SAMPLES },
		{ "perfetto", OPTION_TEXT, "FILE",
		  "write samples and interrupts as a trace for Perfetto" },
		{ "no-trace", OPTION_FLAG, NULL, "do not trace, even where it is allowed" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_noise = {
	"noise",
	"FILE... [--perfetto FILE]",
	"Compare the backends' noise, and show what disturbs them",
	"  ordo noise kernel.c\n"
	"  sudo ordo noise kernel.c --core 3 --perfetto trace.json\n",
	1,
	ANY_NUMBER,
	{ &noise_group, &measure_group, &function_group, &model_group, &compile_group },
	run
};
REGISTER_COMMAND(command_noise);
