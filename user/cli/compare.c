// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/compare.h"

#include "cli/commands.h"
#include "cli/input.h"
#include "report/comparison.h"

static int compare(struct invocation *invocation)
{
	struct compared_runs runs;
	int err = compare_open(&invocation->operands, &runs);

	if (!err && option_given(invocation, "json"))
		schema_print(comparison_schema(), &runs.comparison);
	else if (!err)
		comparison_print(&runs.comparison);
	compare_close(&runs);
	return err;
}

static const struct option_group compare_group = { "Output", (const struct option_spec[]){
								     JSON_OPTION, { 0 } } };

static const struct command command_compare = {
	"compare",
	"RUN RUN...",
	"Compare runs of one kernel from different machines or backends",
	"  ordo compare zen3 skylake\n"
	"  ordo emit zen3 skylake --schedule pareto -o kernel.o\n",
	2,
	MOST_RUNS,
	{ &compare_group },
	compare,
};
REGISTER_COMMAND(command_compare);
