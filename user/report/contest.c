// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/contest.h"

#include <math.h>
#include <stdio.h>

#include "report/terminal.h"

static void print_name(const struct contest_record *record, const struct contender_record *entry)
{
	printf("  %s%s", entry->name, equals(entry->name, record->reference) ? "  (baseline)" : "");
	if (entry->same_as)
		printf("  (same code as %s)", entry->same_as);
	printf("\n");
}

static void print_row(const struct contest_record *record, const struct contender_record *entry,
		      bool has_schedules)
{
	int indent = has_schedules ? 56 : 49;

	if (!entry->correct) {
		printf("%12s%*s", entry->status, indent - 12, "");
		print_name(record, entry);
		printf("%14s%s\n", "", entry->reason);
		return;
	}
	printf("%12.2f %12.2f to %-12.2f %6.2fx", entry->cost, entry->cost_low, entry->cost_high,
	       1 / (1 - entry->gain));
	if (has_schedules)
		printf(" %5.1f%%", 100 * entry->beats);
	print_name(record, entry);
	for (size_t i = 0; i < entry->unchecked.count; i++)
		printf("%*s%s%s%s", i ? 0 : indent + 4, "",
		       i ? ", " : "statics not compared: ", entry->unchecked.at[i],
		       i + 1 == entry->unchecked.count ? "\n" : "");
}

static void print_verdict(const struct contest_record *record,
			  const struct contender_record *winner)
{
	if (equals(winner->name, record->reference))
		printf("\nNo contender is faster than the baseline.\n");
	else
		printf("\n%s is %s the baseline: a gain of %.1f%% (99%% interval %.1f%% to %.1f%%).\n",
		       winner->name,
		       record->winner_is_faster ? "faster than"
						: "first, but not clearly faster than",
		       100 * winner->gain, 100 * winner->gain_low, 100 * winner->gain_high);
}

static void print_passes(const struct passes_record *passes)
{
	printf("\nThe %s search tried %" PRIu64 " pipelines in %.1f s. LLVM failed on %" PRIu64
	       "; the rest gave %" PRIu64 " different objects,\nof which %" PRIu64
	       " were rejected. The best pipeline:\n\n  opt -passes='%s'\n",
	       passes->strategy, passes->pipelines, passes->seconds, passes->lost, passes->objects,
	       passes->rejected, passes->pipeline);
}

int contest_print(const struct contest_record *record, const char *tuned)
{
	bool has_schedules = !isnan(record->contenders.at->beats);

	printf("%s: %zu contender%s, with the %s backend. Costs are %s per call.\n\n",
	       record->entry, record->contenders.count, record->contenders.count == 1 ? "" : "s",
	       record->backend, record->unit);
	printf("%12s %20s%8s %7s%s  %s\n", "cost", "99% interval", "", "speed",
	       has_schedules ? "  beats" : "", "contender");
	vec_for_each(entry, &record->contenders)
		print_row(record, entry, has_schedules);
	if (has_schedules)
		printf("\n'beats' is the share of the run's schedules that are slower.");
	print_verdict(record, record->contenders.at);
	vec_for_each(caveat, &record->caveats)
		printf("  %-14s%s\n", "caveat", *caveat);
	if (record->data)
		printf("  %-14s%s\n", "data", record->data);
	if (record->has_passes)
		print_passes(&record->passes);
	if (!tuned)
		return 0;
	printf("\nTuning goes on from %s, which is the baseline below.\n\n", record->winner);
	return terminal_print_run(tuned, false);
}

int contest_print_json(const struct contest_record *record, const char *tuned, double seconds)
{
	json_t *all = schema_encode(contest_record_schema(), record);
	struct ranking ranking = { 0 };
	struct run *run = NULL;
	int err = tuned ? run_open(tuned, &run) ?: ranking_of(run, &ranking) : 0;

	json_object_set_new(all, "seconds", json_real(seconds));
	if (tuned && !err) {
		struct summary summary = summary_of(run, &ranking);

		json_object_update_new(all, schema_encode(summary_schema(), &summary));
	}
	json_print(all);
	json_decref(all);
	ranking_free(&ranking);
	run_free(run);
	return err;
}
