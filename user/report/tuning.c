// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/tuning.h"

#include <math.h>
#include <stdio.h>

#include "report/synthesis.h"
#include "report/terminal.h"

#define MOST_LISTED 6

static void print_rules(const struct verdict_record *verdict)
{
	printf("Order gave %.1f%%, pipelining %.1f%% and peephole rules %.1f%%.\n",
	       100 * verdict->contributions.order, 100 * verdict->contributions.pipeline,
	       100 * verdict->contributions.peephole);
	if (verdict->contributions.shape)
		printf("Other loops and branches gave %.1f%%.\n",
		       100 * verdict->contributions.shape);
	printf("\n  %-22s%8s%8s%8s\n", "rule", "matched", "kept", "gain");
	vec_for_each(rule, &verdict->rules)
		if (rule->matched)
			printf("  %-22s%8" PRIu64 "%8" PRIu64 "%7.1f%%\n", rule->name,
			       rule->matched, rule->applied, 100 * rule->gain);
	printf("\n");
	if (verdict->has_synthesis)
		synthesis_print(verdict);
}

static void print_start(const struct start_record *start, const struct starts_record *record)
{
	bool was_searched = isfinite(start->searched_gain);

	printf("%7.1f%%", 100 * start->gain);
	if (was_searched)
		printf("%9.1f%%%7.1f s", 100 * start->searched_gain, start->seconds);
	printf("%*s%s%s\n", was_searched ? 2 : 21, "", start->name,
	       equals(start->name, record->reference) ? "  (baseline)" : "");
}

/* They come fastest first, and those that were left out last. */
static void print_starts(const struct starts_record *record)
{
	size_t admitted = 0, shown = 0, left_out = 0;

	vec_for_each(start, &record->starts)
		admitted += !start->reason;
	printf("%" PRIu64 " build%s gave %zu start%s. Gains over the baseline, roughly:\n\n",
	       record->builds, record->builds == 1 ? "" : "s", admitted, admitted == 1 ? "" : "s");
	printf("%8s%10s%9s  %s\n", "alone", "searched", "for", "start");
	vec_for_each(start, &record->starts)
		if (!start->reason && (shown++ < MOST_LISTED || start->seconds > 0 ||
				       equals(start->name, record->reference)))
			print_start(start, record);
	vec_for_each(start, &record->starts)
		if (start->reason && left_out++ < MOST_LISTED)
			printf("%8s%21s%s: %s\n", "left out", "", start->name, start->reason);
	if (left_out > MOST_LISTED)
		printf("%29s... and %zu more\n", "", left_out - MOST_LISTED);
	printf("\n");
}

static void print_functions(const struct starts_record *record)
{
	printf("%8s%10s  %s\n", "share", "gain", "function and start");
	vec_for_each(function, &record->functions)
		printf("%7.1f%%%9.1f%%  %s, from %s\n", 100 * function->share, 100 * function->gain,
		       function->name, function->start);
	printf("\n");
}

static void print_choice(const struct run *run)
{
	const struct starts_record *record = &run->starts;

	if (record->functions.count > 1)
		print_functions(record);
	else if (record->starts.count > 1)
		print_starts(record);
	if (!run->verdict.improved || record->functions.count > 1)
		return;
	if (run_has_other_start(run))
		printf("The winner's start is %s, which alone gains %.1f%%.\n", record->start,
		       100 * record->start_gain);
	if (record->has_flags && record->flags.gain > run->verdict.gain / 2)
		printf("Flags alone give most of the gain, %.1f%% for this function:\n\n  %s\n\n",
		       100 * record->flags.gain, record->flags.command);
}

static void print_details(const struct run *run)
{
	printf("\n");
	if (run_has(run, RECORD_STARTS))
		print_choice(run);
	if (run->verdict.placement_gain > 0)
		printf("Apart from that, the baseline's best placement costs %.1f%% less than its worst.\n",
		       100 * run->verdict.placement_gain);
	if (run->verdict.has_rules && !isnan(run->verdict.gain) && run->starts.functions.count < 2)
		print_rules(&run->verdict);
	printf("%s/best.s and %s/best.o hold %s.\n", run->folder, run->folder,
	       run->verdict.improved ? "the best schedule" : "the baseline, at its best placement");
}

static int print_text(const char *folder)
{
	struct ranking ranking = { 0 };
	struct run *run;
	int err = run_open(folder, &run) ?: ranking_of(run, &ranking);

	if (!err) {
		terminal_print_summary(run, &ranking);
		print_details(run);
	}
	ranking_free(&ranking);
	run_free(run);
	return err;
}

int tuning_print(const char *folder, bool as_json)
{
	return as_json ? terminal_print_run(folder, true) : print_text(folder);
}
