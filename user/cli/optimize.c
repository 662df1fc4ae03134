// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/optimize.h"

#include "cli/commands.h"
#include "cli/measuring.h"
#include "report/tuning.h"

#define DEFAULT_BUDGET "60s"

static int run(struct invocation *invocation)
{
	struct session_options session;
	struct tune_options options;
	int err = option_require(invocation, "output");

	tuning_set_defaults(invocation);
	err = err ?: measuring_read_options(invocation, &session);
	if (err)
		return err;
	/* Only now, since a run that is resumed brings its own. */
	invocation_default(invocation, "budget", DEFAULT_BUDGET);
	invocation_default(invocation, "moves", "all");
	err = tuning_read_options(invocation, &options);
	if (err)
		run_free(session.input.run);
	err = err ?: optimize_job(&session, options);
	return err ?: tuning_print(session.folder, option_given(invocation, "json"));
}

/* These come before tune's, and so are the ones that are parsed. */
static const struct option_group optimize_group = {
	"Optimising",
	(const struct option_spec[]){
		{ "budget", OPTION_DURATION, "TIME",
		  "for the whole command (default " DEFAULT_BUDGET ")" },
		{ "moves", OPTION_TEXT, "LIST",
		  "all (default), or a list of order, pipeline and peephole" },
		{ 0 } }
};

static const struct command command_optimize = {
	"optimize",
	"FILE... -o RUN [--budget " DEFAULT_BUDGET "]",
	"Search from every compiler and flag with every move, and write RUN/best.s and RUN/best.o",
	"  ordo optimize kernel.c -o run\n"
	"  ordo optimize mul.c --cc gcc -O3 --function fe_mul --args 'zero:40,buf:40,buf:40' -o run\n",
	1,
	ANY_NUMBER,
	{ &optimize_group, &tune_group, &measure_group, &function_group, &model_group,
	  &compile_group },
	run
};
REGISTER_COMMAND(command_optimize);
