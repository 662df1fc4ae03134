// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "store/csv.h"

static int export(struct invocation *invocation)
{
	struct run *run = NULL;
	int err = option_require(invocation, "output");

	err = err ?: run_open(invocation->operands.at[0], &run);
	err = err ?: csv_export(run, option_text(invocation, "output"));
	run_free(run);
	return err;
}

static const struct option_group export_group = {
	"Output",
	(const struct option_spec[]){
		{ "output", OPTION_TEXT, "DIR", "the folder for the tables", .letter = 'o' },
		{ "format", OPTION_CHOICE, "csv", "of the tables (default csv)" },
		{ 0 } }
};

static const struct command command_export = { "export",
					       "RUN --format csv -o DIR",
					       "Write a run's schedules and samples as tables",
					       "  ordo export run --format csv -o tables\n",
					       1,
					       1,
					       { &export_group },
					       export };
REGISTER_COMMAND(command_export);
