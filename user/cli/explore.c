// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explore.h"

#include <sched.h>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/recorded.h"
#include "report/terminal.h"
#include "search/exploration.h"

static int run(struct invocation *invocation)
{
	struct session_options session;
	struct recorded_operand recorded;
	int err = option_require(invocation, "output")
			  ?: measuring_read_options(invocation, &session);

	if (err)
		return err;
	err = recorded_operand_open(invocation, &session, &recorded);
	err = err
		      ?: explore_job(&session, &(struct explore_options){
						       input_selection_options(invocation),
						       option_number(invocation, "samples", 0),
						       option_number(invocation, "jobs", 1) });
	recorded_operand_close(&recorded);
	session.folder = option_text(invocation, "output");
	err = err ?: terminal_print_run(session.folder, option_given(invocation, "json"));
	if (!err && stop_requested())
		return fail(EINTR,
			    "stopped early; %s holds every sample taken, and --resume goes on",
			    session.folder);
	return err;
}

static const struct option_group explore_group = {
	"The run",
	(const struct option_spec[]){
		RUN_OPTION,
		FORCE_OPTION,
		RESUME_OPTION,
		SAMPLE_OPTION,
		LIMIT_OPTION,
		SHARD_OPTION,
		{ "jobs", OPTION_NUMBER, "N", "measure on N physical cores at once (default 1)", 1,
		  CPU_SETSIZE, 'j' },
		{ "samples", OPTION_NUMBER, "N",
		  "of each schedule (default 8 to 200, by their number)", 1, EXPLORE_MAX_SAMPLES },
		COMPILE_COMMANDS_OPTION,
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_explore = {
	"explore",
	"FILE... -o RUN [--sample N] [--shard K/N] [--resume]",
	"Verify and measure every schedule",
	"  ordo explore kernel.c -o run\n"
	"  ordo explore dot.c --function dot --args 'f32:256,f32:256,256' --sample 5000 -o run\n"
	"  ordo explore kernel.c --jobs 4 -o run --resume\n"
	"  ordo explore kernel.o --shard 2/8 -o shard-2\n",
	1,
	ANY_NUMBER,
	{ &explore_group, &measure_group, &function_group, &model_group, &compile_group },
	run
};
REGISTER_COMMAND(command_explore);
