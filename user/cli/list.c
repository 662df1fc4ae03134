// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/input.h"
#include "report/listing.h"

static int list(struct invocation *invocation)
{
	struct selection_options options = input_selection_options(invocation);
	struct selection selection;
	struct input input;
	int err = input_load(invocation, &input);

	if (!err) {
		selection_init(&selection, input.space, &options);
		err = listing_print(&selection, options.limit);
		selection_free(&selection);
	}
	input_free(&input);
	return err;
}

static const struct option_group list_group = {
	"Output",
	(const struct option_spec[]){
		LIMIT_OPTION, SAMPLE_OPTION, SHARD_OPTION, SEED_OPTION, JSON_OPTION, { 0 } }
};

static const struct command command_list = {
	"list",
	"FILE... [--limit N] [--sample N]",
	"Print schedules, one line of JSON for each",
	"  ordo list kernel.c --limit 10\n"
	"  ordo list kernel.s --block all --sample 100 --seed 7\n",
	1,
	ANY_NUMBER,
	{ &list_group, &function_group, &model_group, &compile_group },
	list
};
REGISTER_COMMAND(command_list);
