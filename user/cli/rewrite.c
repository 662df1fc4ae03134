// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/rewrite.h"

#include "cli/commands.h"
#include "cli/input.h"
#include "report/space.h"

static int rewrite(struct invocation *invocation)
{
	char **operands = invocation->operands.at;
	struct rewrite_options output = { operands[2], input_selection_options(invocation),
					  option_given(invocation, "quiet"),
					  option_given(invocation, "verbose") };
	struct input_options options;
	struct input input;
	int err;

	invocation_default(invocation, "flags", "strict");
	err = input_read_options(invocation, &options);
	if (err)
		return err;
	options.function = options.entry = operands[1];
	options.model.blocks = options.model.blocks ?: "all";
	err = rewrite_open(operands[0], &options, &input);
	if (!err && output.lists_ranks)
		space_print_text(input.space, NULL);
	err = err ?: rewrite_write_all(input.space, &output);
	input_free(&input);
	return err;
}

static const struct option_group rewrite_group = {
	"Output (the model defaults to --block all --no-rename --flags strict)",
	(const struct option_spec[]){
		LIMIT_OPTION,
		SAMPLE_OPTION,
		SEED_OPTION,
		{ "verbose", OPTION_FLAG, NULL, "show the blocks, and each file's rank",
		  .letter = 'v' },
		{ "quiet", OPTION_FLAG, NULL, "print only errors", .letter = 'q' },
		{ 0 } }
};

static const struct command command_rewrite = {
	"rewrite",
	"PROGRAM FUNCTION OUT",
	"Write an executable for each schedule: OUT0, OUT1, ..., and OUT-o",
	"  ordo rewrite ./bench compute variants/bench\n"
	"  ordo rewrite -q ./bench compute variants/bench --sample 200\n",
	3,
	3,
	{ &rewrite_group, &model_group },
	rewrite
};
REGISTER_COMMAND(command_rewrite);
