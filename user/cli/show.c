// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/input.h"
#include "driver/record.h"
#include "report/space.h"

static int load(struct invocation *invocation, struct input *input)
{
	const char *path = invocation->operands.at[0];
	struct input_options options;

	if (invocation->operands.count > 1 || !recording_file_is_one(path))
		return input_load(invocation, input);
	*input = (struct input){ 0 };
	return input_read_options(invocation, &options)
		       ?: record_open_input(path, option_text(invocation, "function"), options,
					    input);
}

static int show(struct invocation *invocation)
{
	bool as_dot = option_given(invocation, "dot");
	struct space *others = NULL;
	struct input input;
	int err;

	if (as_dot && option_given(invocation, "json"))
		return fail(EUSAGE, "give either --json or --dot");
	err = load(invocation, &input);
	/* So that each of the other blocks shows what selecting it would give. */
	if (!err && !as_dot && input.space->selected.count < input.space->input->blocks.count)
		err = input_make_space(invocation, &input, "all", &others);
	if (!err && as_dot)
		space_print_selected_dot(input.space);
	else if (!err && option_given(invocation, "json"))
		space_print_json(input.space, others);
	else if (!err)
		space_print_text(input.space, others);
	space_free(others);
	input_free(&input);
	return err;
}

static const struct option_group show_group = {
	"Output",
	(const struct option_spec[]){
		JSON_OPTION,
		{ "dot", OPTION_FLAG, NULL, "print the selected blocks' graphs for Graphviz" },
		{ 0 } }
};

static const struct command command_show = {
	"show",
	"FILE... [--json|--dot]",
	"Show a function's blocks, dependencies and schedule counts",
	"  ordo show kernel.c\n"
	"  ordo show crc32.o --function crc32_z --block all --json\n"
	"  ordo show app.rec --function checksum\n"
	"  ordo show kernel.c --dot | dot -Tsvg > graph.svg\n",
	1,
	ANY_NUMBER,
	{ &show_group, &function_group, &model_group, &compile_group },
	show
};
REGISTER_COMMAND(command_show);
