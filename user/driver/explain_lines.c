// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explain_lines.h"

#include <math.h>
#include <sys/stat.h>

#include "analyze/explanation.h"

#define MOST_LINES 40
#define MOST_LINE_BYTES 160
#define MOST_KINDS 4
/* Of all instructions that run, for a line to be listed; of a line's, for a change to be. */
#define LEAST_SHARE 0.005
#define LEAST_CHANGE 0.03

/* How many more of one mnemonic the winner runs. */
struct balance {
	char *name;
	double more;
};

struct row {
	struct line_record record;
	VEC(struct balance) balances;
};

struct rows {
	struct row *at;
	size_t count, room;
};

static struct row *row_for(struct rows *rows, const char *file, u32 line)
{
	vec_for_each(row, rows)
		if (row->record.line == line && equals(row->record.file, file))
			return row;
	*vec_add(rows) = (struct row){ { xstrdup(file), line } };
	return vec_last(rows);
}

static void book(struct row *row, const char *text, double more)
{
	char *name = xasprintf("%.*s", (int)strcspn(text, " "), text);

	vec_for_each(balance, &row->balances) {
		if (equals(balance->name, name)) {
			balance->more += more;
			free(name);
			return;
		}
	}
	*vec_add(&row->balances) = (struct balance){ name, more };
}

/* Returns the instructions in all. */
static double count(struct rows *rows, const struct citations *citations, bool is_winner)
{
	double total = 0;

	vec_for_each(citation, citations) {
		struct row *row =
			citation->file ? row_for(rows, citation->file, citation->line) : NULL;

		total += citation->times;
		if (!row)
			continue;
		*(is_winner ? &row->record.winner : &row->record.baseline) += citation->times;
		book(row, citation->text, is_winner ? citation->times : -citation->times);
	}
	return total;
}

static void mark_line(struct rows *rows, const struct source_map *start, u32 origin,
		      const char *rule)
{
	const struct source_row *source = source_map_find(start, origin);
	struct row *row =
		source ? row_for(rows, start->files.at[source->file], source->line) : NULL;

	if (row && !words_have(&row->record.rules, rule))
		words_add(&row->record.rules, rule);
}

static void mark_rules(struct rows *rows, const struct run *run, const struct source_map *start)
{
	const struct synthesis_record *synthesis = &run->verdict.synthesis;

	vec_for_each(rule, &run->verdict.rules)
		vec_for_each(origin, &rule->origins)
			mark_line(rows, start, *origin, rule->name);
	for (size_t i = 0; i < synthesis->rules.count; i++) {
		char *name = explanation_rewrite_name(i);

		vec_for_each(offset, &synthesis->rules.at[i].offsets)
			mark_line(rows, start, *offset, name);
		free(name);
	}
}

static int by_size(const void *a, const void *b)
{
	return COMPARE(fabs(((const struct balance *)b)->more),
		       fabs(((const struct balance *)a)->more));
}

static void list_changes(struct row *row)
{
	double least = LEAST_CHANGE * fmax(row->record.baseline, row->record.winner);

	vec_sort(&row->balances, by_size);
	vec_for_each(balance, &row->balances) {
		struct words *list = balance->more > 0 ? &row->record.added : &row->record.removed;
		char *text = xasprintf("%.0f %s", fabs(balance->more), balance->name);

		if (fabs(balance->more) > fmax(least, 0.5) && list->count < MOST_KINDS)
			words_add(list, text);
		free(text);
	}
}

/* Half of a character would make the whole line invalid UTF-8. */
static int shown_length(const char *line)
{
	size_t length = MIN(strcspn(line, "\r\n"), MOST_LINE_BYTES);

	while (length && ((u8)line[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}

/* A file that has been written since the run may have other lines now. */
static char *read_line(const char *path, u32 number, s64 started)
{
	struct buffer contents = { 0 };
	struct stat status;
	const char *line;
	char *text = NULL;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_mtime > started ||
	    (size_t)status.st_size > INPUT_MAX_BYTES ||
	    buffer_read_file(&contents, path, INPUT_MAX_BYTES)) {
		buffer_free(&contents);
		return NULL;
	}
	for (line = buffer_text(&contents); line && --number; line = line ? line + 1 : NULL)
		line = strchr(line, '\n');
	if (line) {
		line += strspn(line, " \t");
		text = xasprintf("%.*s", shown_length(line), line);
	}
	buffer_free(&contents);
	return text;
}

static double weight_of(const struct row *row)
{
	return fmax(row->record.baseline, row->record.winner);
}

static int by_weight(const void *a, const void *b)
{
	return COMPARE(weight_of(b), weight_of(a));
}

static int by_position(const void *a, const void *b)
{
	const struct line_record *left = a, *right = b;

	return strcmp(left->file, right->file) ?: COMPARE(left->line, right->line);
}

static char *write_note(const struct sources *sources, const struct explanation_record *record)
{
	if (!sources->baseline.rows.count)
		return xstrdup(
			"No source lines are known: the code has none, and no source that is "
			"here gives the same code. Measure a build with `-g`.");
	if (record->has_winner && !sources->winner.rows.count)
		return xstrdup(
			"The winner's lines are not known: its start has none, and could not "
			"be built again with them.");
	vec_for_each(line, &record->lines)
		if (!line->text)
			return xasprintf("`%s` is gone, or has changed since the run.", line->file);
	return NULL;
}

void lines_tabulate(const struct sources *sources, const struct run *run,
		    const struct citations *baseline, const struct citations *winner,
		    struct explanation_record *record)
{
	bool compares = winner->count && sources->winner.rows.count;
	struct rows rows = { 0 };
	double total = count(&rows, baseline, false);

	if (compares && sources->baseline.rows.count) {
		count(&rows, winner, true);
		mark_rules(&rows, run, &sources->start);
	}
	vec_sort(&rows, by_weight);
	vec_for_each(row, &rows) {
		if (compares)
			list_changes(row);
		else
			row->record.winner = NAN;
		if (record->lines.count < MOST_LINES && weight_of(row) > LEAST_SHARE * total) {
			row->record.text =
				read_line(row->record.file, row->record.line,
					  sources->is_fresh ? INT64_MAX : run->header.started);
			vec_push(&record->lines, row->record);
		} else {
			schema_free(line_record_schema(), &row->record);
		}
		vec_for_each(balance, &row->balances)
			free(balance->name);
		vec_free(&row->balances);
	}
	vec_free(&rows);
	vec_sort(&record->lines, by_position);
	record->lines_note = write_note(sources, record);
}
