// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/tables.h"

#include "analyze/tree.h"
#include "base/path.h"

struct output {
	const struct profile *profile;
	double calls;
	struct sheet sheet;
};

struct table_kind {
	const char *name;
	struct sheet_column columns[8]; /* up to the first without a name; the counters follow */
	int (*fill)(struct output *output);
};

void tables_add_counters(struct sheet *sheet, const struct profile *profile, enum cell_type type)
{
	vec_for_each(counter, &profile->counters)
		sheet_add_column(sheet, counter->name, type);
}

static int put_schedule(u32 subject, const struct samples *own, void *context)
{
	struct estimate estimate = estimate_from(own->rows.at, own->rows.count);
	struct output *output = context;
	const struct run *run = output->profile->run;
	struct sheet *sheet = &output->sheet;
	char hash[2 * RUN_HASH_BYTES + 1];

	if (subject != SUBJECT_BASELINE)
		print_hex(hash, run_hash(run, subject), RUN_HASH_BYTES);
	sheet_put_text(sheet, run_rank(run, subject));
	sheet_put_text(sheet, subject == SUBJECT_BASELINE ? run->baseline.hash : hash);
	sheet_put_number(sheet, estimate.samples);
	sheet_put_real(sheet, estimate.cost);
	sheet_put_number(sheet, estimate.undisturbed);
	sheet_put_real(sheet, estimate.median);
	sheet_put_real(sheet, estimate.deviation);
	for (size_t event = 0; event < own->event_count; event++)
		sheet_put_real(sheet, samples_mean_count(own, event) / output->calls);
	return sheet_end_row(sheet);
}

static int put_samples(const struct samples *batch, void *context)
{
	struct output *output = context;
	struct sheet *sheet = &output->sheet;
	int err = 0;

	for (size_t i = 0; i < batch->rows.count && !err; i++) {
		const struct sample *sample = &batch->rows.at[i];

		sheet_put_text(sheet, run_rank(output->profile->run, sample->subject));
		sheet_put_real(sheet, sample->cost);
		sheet_put_number(sheet, sample->disturbed != 0);
		sheet_put_number(sheet, sample->disturbed);
		sheet_put_real(sheet, sample->time);
		sheet_put_number(sheet, sample->ticks);
		for (size_t event = 0; event < batch->event_count; event++)
			sheet_put_real(sheet,
				       (double)samples_counts(batch, i)[event] / output->calls);
		err = sheet_end_row(sheet);
	}
	return err;
}

static int put_node(const struct tree_node *node, void *context)
{
	struct output *output = context;
	struct sheet *sheet = &output->sheet;

	sheet_put_number(sheet, node->id);
	sheet_put_number(sheet, node->parent);
	sheet_put_number(sheet, node->depth);
	sheet_put_text(sheet, node->depth ? output->profile->insns.at[node->insn].text : "");
	sheet_put_number(sheet, node->schedules);
	for (size_t i = 0; i <= output->profile->counters.count; i++)
		sheet_put_real(sheet, node->values[i]);
	return sheet_end_row(sheet);
}

static int fill_schedules(struct output *output)
{
	return run_visit_subjects(output->profile->run, put_schedule, output);
}

static int fill_samples(struct output *output)
{
	return run_visit_samples(output->profile->run, PHASE_EXPLORE, put_samples, output);
}

static int fill_tree(struct output *output)
{
	return tree_visit_profile(output->profile, put_node, output);
}

static const struct table_kind schedules_table = {
	"schedules",
	{ { "rank", CELL_TEXT },
	  { "hash", CELL_TEXT },
	  { "samples", CELL_U32 },
	  { "cost", CELL_REAL },
	  { "undisturbed", CELL_U32 },
	  { "median", CELL_REAL },
	  { "deviation", CELL_REAL } },
	fill_schedules,
};

static const struct table_kind samples_table = {
	"samples",
	{ { "rank", CELL_TEXT },
	  { "cost", CELL_REAL },
	  { "disturbed", CELL_U32 },
	  { "causes", CELL_U32 },
	  { "time", CELL_REAL },
	  { "ticks", CELL_U64 } },
	fill_samples,
};

static const struct table_kind tree_table = {
	"tree",
	{ { "node", CELL_U64 },
	  { "parent", CELL_U64 },
	  { "depth", CELL_U32 },
	  { "instruction", CELL_TEXT },
	  { "schedules", CELL_U32 },
	  { "cost", CELL_REAL } },
	fill_tree,
};

static int write_table(const struct profile *profile, const struct sheet_format *format,
		       const char *folder, const struct table_kind *kind)
{
	struct output output = { profile, (double)profile->run->calibration.calls, { format } };
	char *path = xasprintf("%s/%s%s", folder, kind->name, format->suffix);
	int err;

	for (const struct sheet_column *column = kind->columns; column->name; column++)
		sheet_add_column(&output.sheet, column->name, column->type);
	tables_add_counters(&output.sheet, profile, CELL_REAL);
	err = sheet_open(&output.sheet, path) ?: kind->fill(&output);
	free(path);
	return sheet_close(&output.sheet, err);
}

int tables_export(const struct profile *profile, const struct sheet_format *format,
		  const char *folder, bool with_tree)
{
	int err = make_folders(folder);

	err = err ?: write_table(profile, format, folder, &schedules_table);
	err = err ?: write_table(profile, format, folder, &samples_table);
	return err || !with_tree ? err : write_table(profile, format, folder, &tree_table);
}
