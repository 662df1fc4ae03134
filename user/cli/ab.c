// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/ab.h"
#include "cli/commands.h"
#include "cli/input.h"

#define DEFAULT_BUDGET 10.0
#define DEFAULT_TIMEOUT 600.0

static int ab(struct invocation *invocation)
{
	struct ab_options options = { { invocation->operands.at[0], invocation->operands.at[1] },
				      option_seconds(invocation, "budget", DEFAULT_BUDGET),
				      option_seconds(invocation, "timeout", DEFAULT_TIMEOUT),
				      option_number(invocation, "runs", 0) };
	struct ab_result result;
	int err = ab_compare(&options, &result);

	if (err)
		return err;
	if (option_given(invocation, "json"))
		ab_print_json(&options, &result);
	else
		ab_print(&options, &result);
	return 0;
}

static const struct option_group ab_group = {
	"Comparing",
	(const struct option_spec[]){
		{ "budget", OPTION_DURATION, "TIME", "for all the runs (default 10s)" },
		{ "runs", OPTION_NUMBER, "N", "of each command, instead of a budget", AB_LEAST_RUNS,
		  AB_MOST_RUNS },
		{ "timeout", OPTION_DURATION, "TIME", "for one run (default 10m)" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_ab = {
	"ab",
	"'OLD COMMAND' 'NEW COMMAND'",
	"Time two commands by turns, and compare their output",
	"  ordo ab './app.old input.dat' './app input.dat'\n"
	"  ordo ab './old <in.txt' './new <in.txt' --budget 1m --json\n",
	2,
	2,
	{ &ab_group },
	ab
};
REGISTER_COMMAND(command_ab);
