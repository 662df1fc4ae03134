// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/permuter_files.h"

#include <math.h>

#include "analyze/tree.h"
#include "report/space.h"
#include "report/tables.h"
#include "run/parquet.h"

#define TIME_COLUMN "PAPI_TIME"

struct conversion {
	const struct profile *profile;
	u32 rows;
	u64 result;
	double nanoseconds_per_tick;
	size_t width;	/* the counters, and the time */
	double **means; /* for each of those, by schedule, of the rows written */
	struct sheet sheet;
};

struct scheduler {
	const char *name, *hash;
	u64 permutation;
	s64 schedule; /* negative for a baseline */
};

static int put_row(struct conversion *conversion, const struct scheduler *scheduler,
		   const struct samples *own, size_t row)
{
	struct sheet *sheet = &conversion->sheet;
	u64 time = llround((double)own->rows.at[row].ticks * conversion->nanoseconds_per_tick);

	sheet_put_text(sheet, scheduler->name);
	sheet_put_number(sheet, scheduler->permutation);
	sheet_put_text(sheet, scheduler->hash);
	sheet_put_number(sheet, conversion->result);
	for (size_t i = 0; i < conversion->width; i++) {
		u64 total = i < own->event_count ? samples_counts(own, row)[i] : time;

		sheet_put_number(sheet, total);
		if (scheduler->schedule >= 0)
			conversion->means[i][scheduler->schedule] +=
				(double)total / conversion->rows;
	}
	return sheet_end_row(sheet);
}

/* Disturbed samples only make up the number. */
static int put_rows(struct conversion *conversion, struct scheduler scheduler,
		    const struct samples *own)
{
	u32 left = conversion->rows;
	int err = 0;

	for (int disturbed = false; disturbed <= true; disturbed++)
		for (size_t row = 0; row < own->rows.count && left && !err; row++)
			if ((own->rows.at[row].disturbed != 0) == disturbed) {
				err = put_row(conversion, &scheduler, own, row);
				left--;
			}
	if (left && !err)
		return fail(ENODATA, "%s has fewer than %u samples of %s; take the run again",
			    conversion->profile->run->folder, conversion->rows, scheduler.hash);
	return err;
}

static int collect_second_baseline(const struct samples *batch, void *own)
{
	for (size_t row = 0; row < batch->rows.count; row++)
		if (batch->rows.at[row].subject == SUBJECT_SECOND_BASELINE)
			samples_append(own, batch, row);
	return 0;
}

static int put_baselines(struct conversion *conversion, const struct samples *first)
{
	const struct run *run = conversion->profile->run;
	const char *first_hash = run->baseline.hash, *second_hash = run->second_baseline.hash;
	struct samples second = { 0 };
	int err = put_rows(conversion, (struct scheduler){ "Default", first_hash, 0, -1 }, first);

	if (err || !*second_hash)
		return err;
	err = run_visit_samples(run, PHASE_SECOND_BASELINE, collect_second_baseline, &second);
	err = err
		      ?: put_rows(conversion,
				  (struct scheduler){ "No Post RA", second_hash, 0, -1 }, &second);
	samples_free(&second);
	return err;
}

static int put_subject(u32 subject, const struct samples *own, void *context)
{
	struct conversion *conversion = context;
	char hash[2 * RUN_HASH_BYTES + 1];

	if (subject == SUBJECT_BASELINE)
		return put_baselines(conversion, own);
	print_hex(hash, run_hash(conversion->profile->run, subject), RUN_HASH_BYTES);
	return put_rows(conversion, (struct scheduler){ "extern", hash, subject + 1, subject },
			own);
}

static int open_sheet(struct conversion *conversion, const char *folder, const char *name,
		      const struct sheet_column columns[4])
{
	char *path = xasprintf("%s/%s", folder, name);
	int err;

	conversion->sheet = (struct sheet){ &parquet_format };
	for (size_t i = 0; i < 4; i++)
		vec_push(&conversion->sheet.columns, columns[i]);
	tables_add_counters(&conversion->sheet, conversion->profile, CELL_U64);
	sheet_add_column(&conversion->sheet, TIME_COLUMN, CELL_U64);
	err = sheet_open(&conversion->sheet, path);
	free(path);
	return err;
}

static int write_permutations(struct conversion *conversion, const char *folder)
{
	static const struct sheet_column columns[] = { { "schedulerName", CELL_TEXT },
						       { "permutation", CELL_U64 },
						       { "hash", CELL_TEXT },
						       { "funcOut", CELL_U64 } };
	int err = open_sheet(conversion, folder, "permutations", columns);

	err = err ?: run_visit_subjects(conversion->profile->run, put_subject, conversion);
	return sheet_close(&conversion->sheet, err);
}

static int put_node(const struct tree_node *node, void *context)
{
	struct conversion *conversion = context;
	struct sheet *sheet = &conversion->sheet;

	sheet_put_number(sheet, node->id);
	sheet_put_number(sheet, node->depth);
	sheet_put_number(sheet, node->parent);
	sheet_put_text(sheet, node->depth ? conversion->profile->insns.at[node->insn].text : "");
	for (size_t i = 0; i < conversion->width; i++)
		sheet_put_number(sheet, llround(node->values[i]));
	return sheet_end_row(sheet);
}

static int write_tree(struct conversion *conversion, const char *folder)
{
	static const struct sheet_column columns[] = { { "NodeID", CELL_U64 },
						       { "Depth", CELL_U32 },
						       { "Parent", CELL_U64 },
						       { "EdgeIn", CELL_TEXT } };
	struct tree_source source = { conversion->profile, conversion->width,
				      (const double *const *)conversion->means };
	int err = open_sheet(conversion, folder, "tree", columns);

	err = err ?: tree_visit(&source, put_node, conversion);
	return sheet_close(&conversion->sheet, err);
}

static int write_graph(const struct space_record *space, u32 block, const char *folder)
{
	char *path = xasprintf("%s/dag-%u.dot", folder, block);
	struct temp_file output;
	int err = temp_file_open(&output, path);

	if (!err)
		space_print_dot(space, block, output.file);
	free(path);
	return temp_file_close(&output, err);
}

/* 0 unless the entry returns an integer, or a floating-point number with such a value. */
static u64 result_of(const struct run *run)
{
	char *end;
	s64 result = strtoll(run->baseline.result, &end, 10);

	return *end ? 0 : result;
}

int permuter_files_write(const struct profile *profile, u32 rows, const char *folder)
{
	const struct run *run = profile->run;
	struct conversion conversion = { profile, rows, result_of(run),
					 1e9 / run->calibration.ticks_per_second,
					 profile->counters.count + 1 };
	int err;

	conversion.means = xcalloc(conversion.width, sizeof(*conversion.means));
	for (size_t i = 0; i < conversion.width; i++)
		conversion.means[i] = xcalloc(run->schedules.count, sizeof(double));
	err = write_permutations(&conversion, folder) ?: write_tree(&conversion, folder);
	vec_for_each(block, &run->space.blocks)
		err = err ?: write_graph(&run->space, block->index, folder);
	for (size_t i = 0; i < conversion.width; i++)
		free(conversion.means[i]);
	free(conversion.means);
	return err;
}
