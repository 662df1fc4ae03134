// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/merge.h"

#include "cli/commands.h"
#include "cli/measuring.h"
#include "report/terminal.h"

static int merge(struct invocation *invocation)
{
	struct merge_options options = { option_given(invocation, "force"),
					 option_given(invocation, "partial") };
	const char *folder = option_text(invocation, "output");
	int err = option_require(invocation, "output");

	err = err ?: merge_shards(&invocation->operands, folder, &options);
	return err ?: terminal_print_run(folder, option_given(invocation, "json"));
}

static const struct option_group merge_group = {
	"The merged run",
	(const struct option_spec[]){
		RUN_OPTION,
		FORCE_OPTION,
		{ "partial", OPTION_FLAG, NULL, "go on although shards are missing or unfinished" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_merge = { "merge",
					      "RUN... -o RUN",
					      "Join the shards of an exploration into one run",
					      "  ordo merge shard-* -o run\n"
					      "  ordo merge shard-1 shard-3 --partial -o so-far\n",
					      1,
					      ANY_NUMBER,
					      { &merge_group },
					      merge };
REGISTER_COMMAND(command_merge);
