// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/csv.h"

#include <stdio.h>

struct export
{
	const struct run *run;
	FILE *file;
};

/* Quoted where need be, and never something that a spreadsheet would evaluate. */
static void print_text(FILE *file, const char *text)
{
	bool is_formula = *text && strchr("=+-@\t\r", *text), is_quoted = strpbrk(text, ",\"\r\n");

	fprintf(file, "%s%s", is_quoted ? "\"" : "", is_formula ? "'" : "");
	for (; *text; text++)
		fprintf(file, *text == '"' ? "%c\"" : "%c", *text);
	fputs(is_quoted ? "\"" : "", file);
}

static void print_heading(const struct export *export, const char *columns)
{
	const json_t *events = run_events(export->run);

	fputs(columns, export->file);
	for (size_t i = 0; i < json_array_size(events); i++) {
		fputc(',', export->file);
		print_text(export->file, json_string_value(json_array_get(events, i)) ?: "");
	}
	fputc('\n', export->file);
}

static double calls_per_sample(const struct run *run)
{
	return json_get_figure(run_record(run, "calibration"), "calls");
}

static int print_schedule(u32 subject, const struct samples *own, void *context)
{
	const struct export *export = context;
	struct estimate estimate = estimate_from(own->rows.at, own->rows.count);
	char hash[2 * RUN_HASH_BYTES + 1];

	if (subject != SUBJECT_BASELINE)
		print_hex(hash, run_hash(export->run, subject), RUN_HASH_BYTES);
	print_text(export->file, run_rank(export->run, subject));
	fputc(',', export->file);
	print_text(export->file,
		   subject == SUBJECT_BASELINE
			   ? json_get_text(run_record(export->run, "baseline"), "hash")
			   : hash);
	fprintf(export->file, ",%u,%.10g,%u,%.10g,%.6g", estimate.samples, estimate.cost,
		estimate.undisturbed, estimate.median, estimate.deviation);
	for (size_t event = 0; event < own->event_count; event++)
		fprintf(export->file, ",%.10g",
			samples_mean_count(own, event) / calls_per_sample(export->run));
	fputc('\n', export->file);
	return 0;
}

static int print_samples(const struct samples *batch, void *context)
{
	const struct export *export = context;
	double calls = calls_per_sample(export->run);

	for (size_t i = 0; i < batch->rows.count; i++) {
		const struct sample *sample = &batch->rows.at[i];

		print_text(export->file, run_rank(export->run, sample->subject));
		/* All the digits, so that statistics from this file are exactly ordo's own. */
		fprintf(export->file, ",%.17g,%d,%u,%.6f,%" PRIu64, sample->cost,
			sample->disturbed != 0, sample->disturbed, sample->time, sample->ticks);
		for (size_t event = 0; event < batch->event_count; event++)
			fprintf(export->file, ",%.10g",
				(double)samples_counts(batch, i)[event] / calls);
		fputc('\n', export->file);
	}
	return 0;
}

static int write_table(const struct run *run, const char *folder, bool per_sample)
{
	char *path = xasprintf("%s/%s.csv", folder, per_sample ? "samples" : "schedules");
	struct export export = { run, fopen(path, "we") };
	int err;

	if (!export.file) {
		err = fail_errno("cannot create %s", path);
		free(path);
		return err;
	}
	print_heading(&export, per_sample ? "rank,cost,disturbed,causes,time,ticks"
					  : "rank,hash,samples,cost,undisturbed,median,deviation");
	err = per_sample ? run_visit_samples(run, PHASE_EXPLORE, print_samples, &export)
			 : run_visit_subjects(run, print_schedule, &export);
	if (ferror(export.file) | fclose(export.file))
		err = fail_errno("cannot write %s", path);
	free(path);
	return err;
}

int csv_export(const struct run *run, const char *folder)
{
	return make_folders(folder) ?: write_table(run, folder, false) ?: write_table(run, folder, true);
}
