// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/histogram.h"

#include <math.h>
#include <stdio.h>

#define BINS 16
#define BAR_WIDTH 40
/* One schedule in so many may lie beyond the last bin, or it would squeeze the rest into one. */
#define OUTLIER_RATE 500

struct histogram {
	double low, width;
	size_t bins[BINS], fullest;
};

static size_t bin_of(const struct histogram *histogram, double cost)
{
	return (size_t)fmin(fmax((cost - histogram->low) / histogram->width, 0), BINS - 1);
}

static struct histogram histogram_of(const struct ranking *ranking, double best)
{
	size_t count = ranking->by_cost.count;
	double fastest = ranking->schedules[ranking->by_cost.at[0]].cost;
	double slowest =
		ranking->schedules[ranking->by_cost.at[count - 1 - count / OUTLIER_RATE]].cost;
	double low = fmin(fmin(fastest, best), ranking->baseline.cost);
	double high = fmax(fmax(slowest, best), ranking->baseline.cost);
	struct histogram histogram = { low, fmax(high - low, 1e-9) / BINS };

	vec_for_each(schedule, &ranking->by_cost)
		histogram.bins[bin_of(&histogram, ranking->schedules[*schedule].cost)]++;
	for (size_t i = 0; i < BINS; i++)
		histogram.fullest = MAX(histogram.fullest, histogram.bins[i]);
	return histogram;
}

static void print_coverage(const struct summary *summary)
{
	printf("\nThe costs of ");
	if (equals(summary->coverage, COVERAGE_ALL))
		printf("all %" PRIu64 " schedules", summary->enumerated);
	else if (equals(summary->coverage, COVERAGE_RANDOM))
		printf("%" PRIu64 " schedules drawn at random", summary->enumerated);
	else
		printf("the %" PRIu64 " schedules measured", summary->enumerated);
	if (summary->measured > summary->enumerated)
		printf(", without the other %" PRIu64 " that the search tried",
		       summary->measured - summary->enumerated);
	printf(".\n");
}

static void print_disturbed(const struct ranking *ranking)
{
	size_t count = 0;

	vec_for_each(schedule, &ranking->by_cost)
		count += !ranking->schedules[*schedule].undisturbed;
	if (count)
		printf("%zu of the costs below may be too high: those schedules have no undisturbed "
		       "sample.\n",
		       count);
}

static void print_bin(const struct histogram *histogram, size_t bin, const struct summary *summary)
{
	size_t count = histogram->bins[bin];
	bool has_best = bin == bin_of(histogram, summary->best.schedule.cost);
	bool has_baseline = bin == bin_of(histogram, summary->baseline.cost);

	printf("  %10.2f  ", histogram->low + (double)bin * histogram->width);
	for (size_t i = 0; i * histogram->fullest < count * BAR_WIDTH; i++)
		putchar('#');
	printf("%s%zu", count ? " " : "", count);
	if (has_baseline)
		printf("  <- baseline");
	if (has_best)
		printf("  <- best");
	printf("\n");
}

void histogram_print(const struct summary *summary, const struct ranking *ranking)
{
	struct histogram histogram;

	if (ranking->by_cost.count < 2)
		return;
	histogram = histogram_of(ranking, summary->best.schedule.cost);
	print_coverage(summary);
	print_disturbed(ranking);
	printf("  %10s  schedules\n", "cost from");
	for (size_t bin = 0; bin < BINS; bin++)
		print_bin(&histogram, bin, summary);
}
