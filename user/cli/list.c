// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "cli/commands.h"
#include "cli/input.h"

/* Nobody waits for more than this by mistake. */
#define MOST_UNASKED 1000000000

static void append_number(struct buffer *line, unsigned int number)
{
	if (number >= 10)
		append_number(line, number / 10);
	*buffer_extend(line, 1) = '0' + number % 10;
}

static void append_orders(const struct space *space, const u16 *schedule, struct buffer *line)
{
	vec_for_each(selected, &space->selected) {
		for (size_t i = 0; i < selected->dag.size; i++) {
			*buffer_extend(line, 1) = i ? ',' : '[';
			append_number(line, schedule[selected->start + i]);
		}
		buffer_append(line, selected == vec_last(&space->selected) ? "]]" : "],", 2);
	}
}

static int print_selection(const struct selection *selection, bool is_bounded)
{
	struct buffer line = { 0 };
	u16 *schedule;

	if (!is_bounded && selection->count > MOST_UNASKED) {
		count_describe(selection->space->count, selection->space->exact, &line);
		notice("'%s' has %s schedules; list some with --limit N or --sample N",
		       selection->space->input->name, buffer_text(&line));
		buffer_free(&line);
		return -E2BIG;
	}
	schedule = xcalloc(selection->space->length, sizeof(u16));
	for (u64 i = 0; i < selection->count && !ferror(stdout); i++) {
		buffer_truncate(&line, 0);
		selection_schedule(selection, i, schedule);
		selection_print_rank(selection, i, &line);
		printf("{\"rank\":\"%s\",\"orders\":[", buffer_text(&line));
		buffer_truncate(&line, 0);
		append_orders(selection->space, schedule, &line);
		printf("%s}\n", buffer_text(&line));
	}
	buffer_free(&line);
	free(schedule);
	return 0;
}

static int list(struct invocation *invocation)
{
	struct selection_options options = input_selection_options(invocation);
	struct selection selection;
	struct input input;
	int err = input_load(invocation, &input);

	if (!err) {
		selection_init(&selection, input.space, &options);
		err = print_selection(&selection, options.limit);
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
