// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "report/tables.h"
#include "run/csv.h"
#include "run/parquet.h"

static int export_run(struct invocation *invocation)
{
	const struct sheet_format *format =
		option_is(invocation, "format", "parquet") ? &parquet_format : &csv_format;
	const char *folder = option_text(invocation, "output");
	struct profile profile = { 0 };
	int err = option_require(invocation, "output");

	err = err ?: profile_open(invocation->operands.at[0], &profile);
	err = err ?: tables_export(&profile, format, folder, option_given(invocation, "tree"));
	profile_close(&profile);
	return err;
}

static const struct option_group export_group = {
	"Output",
	(const struct option_spec[]){
		{ "output", OPTION_TEXT, "DIR", "the folder for the tables", .letter = 'o' },
		{ "format", OPTION_CHOICE, "csv|parquet", "of the tables (default csv)" },
		{ "tree", OPTION_FLAG, NULL, "also write the decision tree" },
		{ 0 } }
};

static const struct command command_export = {
	"export",
	"RUN --format csv|parquet -o DIR",
	"Write a run's schedules and samples as tables",
	"  ordo export run --format csv -o tables\n"
	"  ordo export run --format parquet --tree -o tables\n",
	1,
	1,
	{ &export_group },
	export_run,
};
REGISTER_COMMAND(command_export);
