// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/listing.h"

#include <stdio.h>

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

int listing_print(const struct selection *selection, bool is_bounded)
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
