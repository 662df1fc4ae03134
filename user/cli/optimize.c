// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/optimize.h"

#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/recorded.h"
#include "driver/program.h"
#include "report/program.h"
#include "report/tuning.h"

#define DEFAULT_BUDGET "60s"
#define PROGRAM_BUDGET "5m"

static bool is_for_program(const struct invocation *invocation)
{
	return invocation->has_command || (invocation->operands.count == 1 &&
					   recording_file_is_one(invocation->operands.at[0]));
}

static int check_usage(const struct invocation *invocation)
{
	static const char *const for_programs[] = { "patch", "top" };
	static const char *const for_kernels[] = { "resume", "block", "returns", "recording" };

	for (size_t i = 0; i < ARRAY_SIZE(for_programs) && !is_for_program(invocation); i++)
		if (option_given(invocation, for_programs[i]))
			return fail(EUSAGE,
				    "--%s is for a program; give a recording, or -- COMMAND",
				    for_programs[i]);
	for (size_t i = 0; i < ARRAY_SIZE(for_kernels) && is_for_program(invocation); i++)
		if (option_given(invocation, for_kernels[i]))
			return fail(EUSAGE,
				    "--%s is for one function; give it to 'ordo tune RECORDING', "
				    "or with a function's own run",
				    for_kernels[i]);
	return is_for_program(invocation) ? recorded_check_usage(invocation) : 0;
}

static int optimize_program(struct invocation *invocation, const struct session_options *session,
			    struct tune_options options)
{
	struct program_options program = { invocation->has_command ? invocation->operands.at : NULL,
					   invocation->has_command ? NULL
								   : invocation->operands.at[0],
					   option_text(invocation, "function"),
					   option_text(invocation, "patch"),
					   option_text(invocation, "compile-commands"),
					   option_number(invocation, "top", 0) };
	struct program_result result;
	int err = program_job(&program, session, options, &result);

	if (result.command && option_given(invocation, "json"))
		schema_print(program_result_schema(), &result);
	else if (result.command)
		program_result_print(&result, session->folder);
	schema_free(program_result_schema(), &result);
	return err;
}

static int optimize_kernel(struct invocation *invocation, struct session_options *session,
			   struct tune_options options)
{
	struct recorded_operand recorded;
	int err = recorded_operand_open(invocation, session, &recorded)
			  ?: optimize_job(session, options);

	recorded_operand_close(&recorded);
	return err
		       ?: tuning_print(option_text(invocation, "output"),
				       option_given(invocation, "json"));
}

static int run(struct invocation *invocation)
{
	struct session_options session;
	struct tune_options options;
	int err = option_require(invocation, "output") ?: check_usage(invocation);

	tuning_set_defaults(invocation);
	err = err ?: measuring_read_options(invocation, &session);
	if (err)
		return err;
	/* Only now, since a run that is resumed brings its own. */
	invocation_default(invocation, "budget",
			   is_for_program(invocation) ? PROGRAM_BUDGET : DEFAULT_BUDGET);
	invocation_default(invocation, "moves", "all");
	err = tuning_read_options(invocation, &options);
	if (err)
		run_free(session.input.run);
	return err
		       ?: (is_for_program(invocation)
				   ? optimize_program(invocation, &session, options)
				   : optimize_kernel(invocation, &session, options));
}

/* These come before tune's, and so are the ones that are parsed. */
static const struct option_group optimize_group = {
	"Optimising",
	(const struct option_spec[]){
		{ "budget", OPTION_DURATION, "TIME",
		  "for the whole command (default " DEFAULT_BUDGET
		  "; for a program, " PROGRAM_BUDGET ")" },
		{ "top", OPTION_NUMBER, "N", "of a program's functions (default: as many as fit)",
		  1, 64 },
		{ "patch", OPTION_TEXT, "OUT",
		  "write a program's executable or library with the new code" },
		{ "moves", OPTION_TEXT, "LIST",
		  "all (default), or a list of order, pipeline and peephole" },
		{ 0 } }
};

static const struct command command_optimize = {
	"optimize",
	"FILE...|RECORDING -o RUN [--budget TIME], or -o RUN -- COMMAND...",
	"Make a kernel or a whole program faster, from every compiler and flag with every move",
	"  ordo optimize kernel.c -o run\n"
	"  ordo optimize mul.c --cc gcc -O3 --function fe_mul --args 'zero:40,buf:40,buf:40' -o run\n"
	"  ordo optimize -o run -- ./app input.dat\n"
	"  ordo optimize app.rec -o run --top 3 --patch app.new\n",
	1,
	ANY_NUMBER,
	{ &optimize_group, &tune_group, &measure_group, &function_group, &model_group,
	  &compile_group },
	run
};
REGISTER_COMMAND(command_optimize);
