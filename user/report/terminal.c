// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/terminal.h"

#include <math.h>
#include <stdio.h>

#include "sched/selection.h"

#define BINS 16
#define BAR_WIDTH 40
#define LONGEST_LISTING 48
#define LONGEST_RANK 24

char *terminal_count(const json_t *owner)
{
	struct buffer text = { 0 };
	mpz_t count;

	mpz_init_set_str(count, json_get_text(owner, "schedules"), 10);
	count_describe(count, json_is_true(json_object_get(owner, "exact")), &text);
	mpz_clear(count);
	return (char *)text.bytes;
}

static void print_schedule(const char *name, const json_t *schedule)
{
	const char *rank = json_get_text(schedule, "rank");
	double gain = json_get_figure(schedule, "gain");

	if (isnan(json_get_figure(schedule, "cost")))
		return;
	printf("  %-9s%12.2f  %5.1f%% %s", name, json_get_figure(schedule, "cost"),
	       100 * fabs(gain), gain >= 0 ? "less" : "more");
	if (*rank)
		printf("  rank %.*s%s", LONGEST_RANK, rank,
		       strlen(rank) > LONGEST_RANK ? "..." : "");
	printf("\n");
}

static void print_verdict(const json_t *summary)
{
	const json_t *best = json_object_get(summary, "best");

	if (!json_is_true(json_object_get(best, "confirmed"))) {
		printf("The best has not been measured again, so no gain is claimed.\n");
		return;
	}
	if (json_is_true(json_object_get(summary, "improved")))
		printf("The best order is faster than the baseline");
	else if (json_is_true(json_object_get(best, "too_noisy")))
		printf("This machine is too noisy to tell whether any order beats the baseline");
	else
		printf("No order is clearly faster than the baseline");
	printf(": a gain of %.1f%% (99%% interval %.1f%% to %.1f%%).\n",
	       100 * json_get_figure(best, "gain"), 100 * json_get_figure(best, "gain_low"),
	       100 * json_get_figure(best, "gain_high"));
}

static void print_caveat(const struct ranking *ranking)
{
	size_t unsettled = 0;

	vec_for_each(schedule, &ranking->by_cost)
		unsettled += !ranking->schedules[*schedule].undisturbed;
	if (unsettled)
		printf("%zu of the costs below are too high: the core was never quiet for those "
		       "schedules.\n",
		       unsettled);
}

static size_t bin_of(double cost, double low, double width)
{
	return (size_t)fmin(fmax((cost - low) / width, 0), BINS - 1);
}

static void print_histogram(const struct ranking *ranking)
{
	size_t count = ranking->by_cost.count, bins[BINS] = { 0 }, fullest = 1;
	double low, high, width;

	if (count < 2)
		return;
	low = fmin(ranking->schedules[ranking->by_cost.at[0]].cost, ranking->baseline.cost);
	/* The last bin takes the stragglers, which would squeeze the rest into one. */
	high = fmax(ranking->schedules[ranking->by_cost.at[count - 1 - count / 500]].cost,
		    ranking->baseline.cost);
	width = fmax(high - low, 1e-9) / BINS;
	vec_for_each(schedule, &ranking->by_cost)
		bins[bin_of(ranking->schedules[*schedule].cost, low, width)]++;
	for (size_t i = 0; i < BINS; i++)
		fullest = MAX(fullest, bins[i]);
	printf("\n  %10s  schedules\n", "cost from");
	for (size_t i = 0; i < BINS; i++) {
		printf("  %10.2f  ", low + (double)i * width);
		for (size_t j = 0; j * fullest < bins[i] * BAR_WIDTH; j++)
			putchar('#');
		printf("%s%zu%s\n", bins[i] ? " " : "", bins[i],
		       i == bin_of(ranking->baseline.cost, low, width) ? "  <- baseline" : "");
	}
}

static void print_orders(const json_t *block, const json_t *best)
{
	const json_t *input = json_object_get(block, "input");
	size_t count = MAX(json_array_size(input), json_array_size(best));

	printf("\n  %-44s %s (%s)\n", "the compiler's order", "the best order",
	       json_get_text(block, "label"));
	for (size_t i = 0; i < MIN(count, LONGEST_LISTING); i++)
		printf("  %-44s %s\n", json_string_value(json_array_get(input, i)) ?: "",
		       json_string_value(json_array_get(best, i)) ?: "");
	if (count > LONGEST_LISTING)
		printf("  ... and %zu more\n", count - LONGEST_LISTING);
}

void terminal_print_summary(const struct run *run, const struct ranking *ranking,
			    const json_t *summary)
{
	const json_t *baseline = json_object_get(summary, "baseline"),
		     *best = json_object_get(summary, "best");
	const json_t *second = json_object_get(summary, "second_baseline");
	const json_t *orders = json_object_get(best, "instructions");
	char *count = terminal_count(summary);

	printf("%s: %" PRId64
	       " of %s schedules measured and verified in %.1f s, with the %s backend\n",
	       json_get_text(summary, "function"), json_get_integer(summary, "measured"), count,
	       json_get_figure(summary, "seconds"), json_get_text(summary, "backend"));
	free(count);
	printf("%" PRId64 " samples of %" PRId64 " calls, %" PRId64
	       " of them disturbed. Costs are %s per call.\n\n",
	       json_get_integer(summary, "samples"), json_get_integer(summary, "calls"),
	       json_get_integer(summary, "disturbed"), json_get_text(summary, "unit"));
	printf("  %-9s%12.2f  the compiler's output, %" PRId64 " bytes into a cache line\n",
	       "baseline", json_get_figure(baseline, "cost"),
	       json_get_integer(baseline, "placement"));
	if (second && !json_is_true(json_object_get(second, "same_code")))
		printf("  %-9s%12.2f  the same without post-RA scheduling\n", "",
		       json_get_figure(second, "cost"));
	print_schedule("best", best);
	print_schedule("worst", json_object_get(summary, "worst"));
	printf("\n");
	print_verdict(summary);
	print_caveat(ranking);
	print_histogram(ranking);
	for (size_t i = 0; i < json_array_size(orders); i++)
		print_orders(json_array_get(json_object_get(run_record(run, "space"), "blocks"), i),
			     json_array_get(orders, i));
}
