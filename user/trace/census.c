// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/census.h"

#include <ctype.h>
#include <stdio.h>

#include "base/words.h"

/* The rows of /proc/interrupts. Linux counts a TLB shootdown under CAL as well as under TLB. */
static const char *const row_names[SOURCE_COUNT] = {
	[SOURCE_TIMER] = "LOC:",    [SOURCE_RESCHEDULE] = "RES:", [SOURCE_CALL] = "CAL:",
	[SOURCE_IRQ_WORK] = "IWI:", [SOURCE_NMI] = "NMI:",
};

static enum source interrupt_source(const char *row)
{
	enum source source = 0;

	if (isdigit((u8)row[0]))
		return SOURCE_DEVICE;
	while (source < SOURCE_COUNT && !(row_names[source] && equals(row, row_names[source])))
		source++;
	return source;
}

static enum source softirq_source(const char *row)
{
	return SOURCE_SOFTIRQ;
}

static const char *next_word(char **text)
{
	return strtok_r(NULL, " \n", text);
}

/* The heading names a column for each CPU. Every other line begins with its row's name. */
static void add_table(const char *path, int core, enum source (*source_of)(const char *),
		      s64 *counts)
{
	char *heading = xasprintf("CPU%d", core), *line = NULL, *rest;
	FILE *file = fopen(path, "re");
	size_t room = 0, column = 0;
	const char *word = NULL;

	if (file && getline(&line, &room, file) > 0)
		for (word = strtok_r(line, " \n", &rest); word && !equals(word, heading); column++)
			word = next_word(&rest);
	for (bool has_column = word; has_column && getline(&line, &room, file) > 0;) {
		enum source source = source_of(strtok_r(line, " \n", &rest) ?: "");
		u64 count;

		for (size_t i = 0; i <= column; i++)
			word = next_word(&rest);
		if (source < SOURCE_COUNT && word && parse_unsigned(word, &count))
			counts[source] = MAX(counts[source], 0) + (s64)count;
	}
	if (file)
		fclose(file);
	free(line);
	free(heading);
}

static void read_counts(int core, s64 *counts)
{
	for (size_t i = 0; i < SOURCE_COUNT; i++)
		counts[i] = -1;
	add_table("/proc/softirqs", core, softirq_source, counts);
	add_table("/proc/interrupts", core, interrupt_source, counts);
}

void census_begin(struct census *census, int core)
{
	*census = (struct census){ core };
	read_counts(core, census->counted);
}

void census_add(struct census *census, const struct timeline *timeline)
{
	vec_for_each(span, &timeline->spans) {
		census->traced[span->source]++;
		census->nanoseconds[span->source] += span_own_time(span);
	}
}

void census_end(struct census *census)
{
	s64 now[SOURCE_COUNT];

	read_counts(census->core, now);
	/* Linux's counts have 32 bits. */
	for (size_t i = 0; i < SOURCE_COUNT; i++)
		if (census->counted[i] >= 0)
			census->counted[i] = (u32)(now[i] - census->counted[i]);
}
