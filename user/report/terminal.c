// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/terminal.h"

#include <math.h>
#include <stdio.h>

#include "report/histogram.h"
#include "report/verdict.h"
#include "sched/selection.h"

#define LONGEST_LISTING 48
#define LONGEST_RANK 24

char *terminal_count(const char *schedules, bool exact)
{
	struct buffer text = { 0 };
	mpz_t count;

	mpz_init_set_str(count, schedules, 10);
	count_describe(count, exact, &text);
	mpz_clear(count);
	return (char *)text.bytes;
}

void terminal_print_cell(double value, int width, int decimals)
{
	if (isfinite(value))
		printf(" %*.*f", width, decimals, value);
	else
		printf(" %*s", width, "-");
}

static void print_extent(const struct summary *summary)
{
	char *count = terminal_count(summary->schedules, summary->exact);

	printf("%s: %" PRIu64, summary->function, summary->measured);
	/* Moves that change instructions or registers lead out of the space. */
	if ((double)summary->measured > strtod(summary->schedules, NULL))
		printf(" versions");
	else
		printf(" of %s schedules", count);
	printf(" measured and verified in %.1f s, with the %s backend\n", summary->clocks.seconds,
	       summary->backend);
	/* A search keeps only the samples of the schedules that it began with. */
	if (summary->search)
		printf("Each sample has %" PRIu64 " call%s.", summary->calls,
		       summary->calls == 1 ? "" : "s");
	else
		printf("%" PRIu64 " samples of %" PRIu64 " calls, %" PRIu64 " of them disturbed.",
		       summary->samples, summary->calls, summary->disturbed);
	printf(" Costs are %s per call.\n\n", summary->unit);
	free(count);
}

static void print_schedule(const char *name, const struct schedule_summary *schedule, bool has_rank)
{
	if (!isfinite(schedule->cost))
		return;
	printf("  %-9s%12.2f  %5.1f%% %s", name, schedule->cost, 100 * fabs(schedule->gain),
	       schedule->gain >= 0 ? "less" : "more");
	if (has_rank)
		printf("  rank %.*s%s", LONGEST_RANK, schedule->rank,
		       strlen(schedule->rank) > LONGEST_RANK ? "..." : "");
	printf("\n");
}

static void print_costs(const struct run *run, const struct summary *summary)
{
	printf("  %-9s%12.2f  the compiler's output, %u bytes into a cache line\n", "baseline",
	       summary->baseline.cost, run->baseline.placement);
	if (summary->has_second_baseline && !summary->second_baseline.same_code)
		printf("  %-9s%12.2f  the same without post-RA scheduling\n", "",
		       summary->second_baseline.cost);
	print_schedule("best", &summary->best.schedule,
		       !summary->best.confirmed || run_verdict_has_rank(run));
	if (!run_has(run, RECORD_STARTS))
		print_schedule("worst", &summary->worst, true);
	printf("\n");
}

static const char *line_at(const struct words *lines, size_t index)
{
	return index < lines->count ? lines->at[index] : "";
}

static void print_orders(const struct block_record *block, const struct words *best)
{
	size_t count = MAX(block->input.count, best->count);

	printf("\n  %-44s %s (%s)\n", "the compiler's order", "the best order", block->label);
	for (size_t i = 0; i < MIN(count, LONGEST_LISTING); i++)
		printf("  %-44s %s\n", line_at(&block->input, i), line_at(best, i));
	if (count > LONGEST_LISTING)
		printf("  ... and %zu more\n", count - LONGEST_LISTING);
}

void terminal_print_summary(const struct run *run, const struct ranking *ranking)
{
	struct summary summary = summary_of(run, ranking);

	print_extent(&summary);
	print_costs(run, &summary);
	verdict_print(&summary);
	/* Orders of the baseline say nothing of a winner that was built in another way. */
	if (run_has(run, RECORD_STARTS))
		return;
	histogram_print(&summary, ranking);
	for (size_t i = 0; i < MIN(run->verdict.instructions.count, run->space.blocks.count); i++)
		print_orders(&run->space.blocks.at[i], &run->verdict.instructions.at[i]);
}

int terminal_print_run(const char *folder, bool as_json)
{
	struct ranking ranking = { 0 };
	struct run *run;
	int err = run_open(folder, &run);

	err = err ?: ranking_of(run, &ranking);
	if (!err && as_json) {
		struct summary summary = summary_of(run, &ranking);

		schema_print(summary_schema(), &summary);
	} else if (!err) {
		terminal_print_summary(run, &ranking);
	}
	ranking_free(&ranking);
	run_free(run);
	return err;
}
