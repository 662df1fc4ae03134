// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/explore.h"

#include "base/process.h"
#include "cli/commands.h"
#include "cli/resuming.h"

static int explore_selection(const struct invocation *invocation, struct measuring *measuring)
{
	struct selection_options options = input_selection_options(invocation);
	struct selection selection;
	struct run *previous = NULL;
	int err;

	selection_init(&selection, measuring->input.space, &options);
	err = explore_check_size(&selection);
	err = err ?: resuming_open(invocation, measuring, &previous);
	run_free(previous);
	err = err
		      ?: explore(&measuring->study, &selection,
				 option_number(invocation, "samples", 0));
	selection_free(&selection);
	return study_close(&measuring->study, err, !stop_requested());
}

static int run(struct invocation *invocation)
{
	const char *folder = option_text(invocation, "output");
	struct measuring measuring;
	int err = option_require(invocation, "output");

	if (err)
		return err;
	err = measuring_load(invocation, &measuring);
	err = err ?: explore_selection(invocation, &measuring);
	measuring_free(&measuring);
	err = err ?: measuring_print_run(invocation, folder);
	if (!err && stop_requested())
		return fail(EINTR, "stopped early; %s holds every sample taken", folder);
	return err;
}

static const struct option_group explore_group = {
	"The run",
	(const struct option_spec[]){ RUN_OPTION,
				      FORCE_OPTION,
				      RESUME_OPTION,
				      SAMPLE_OPTION,
				      LIMIT_OPTION,
				      { "samples", OPTION_NUMBER, "N",
					"of each schedule (default 10 to 200, by their number)", 1,
					10000000 },
				      JSON_OPTION,
				      { 0 } }
};

static const struct command command_explore = {
	"explore",
	"FILE... -o RUN [--sample N]",
	"Verify and measure every schedule",
	"  ordo explore kernel.c -o run\n"
	"  ordo explore dot.c --function dot --args 'f32:256,f32:256,256' --sample 5000 -o run\n",
	1,
	ANY_NUMBER,
	{ &explore_group, &measure_group, &function_group, &model_group, &compile_group },
	run
};
REGISTER_COMMAND(command_explore);
