// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/noise.h"

#include "cli/commands.h"
#include "cli/measuring.h"
#include "report/noise.h"

#define DEFAULT_SCHEDULES 32

static int run(struct invocation *invocation)
{
	const char *path = option_text(invocation, "perfetto");
	bool must_trace = path || option_given(invocation, "trace");
	struct noise_report report = { 0 };
	struct buffer perfetto = { 0 };
	struct noise_options options = { input_selection_options(invocation),
					 option_number(invocation, "samples", 0),
					 must_trace ? TRACE_ALWAYS : TRACE_IF_ALLOWED,
					 path ? &perfetto : NULL };
	struct session_options session;
	int err;

	if (option_given(invocation, "no-trace") && must_trace)
		return fail(EUSAGE, "--no-trace cannot go with --trace or --perfetto");
	if (option_given(invocation, "no-trace"))
		options.tracing = TRACE_NEVER;
	options.selection.sample = options.selection.sample ?: DEFAULT_SCHEDULES;
	err = measuring_read_options(invocation, &session)
		      ?: noise_job(&session, &options, &report);
	if (!err && option_given(invocation, "json"))
		schema_print(noise_report_schema(), &report);
	else if (!err)
		noise_print(&report);
	if (!err && path)
		err = buffer_write_file(&perfetto, path, 0666);
	schema_free(noise_report_schema(), &report);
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
