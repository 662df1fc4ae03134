// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/noise.h"

#include <math.h>
#include <stdio.h>

#define CAUSES_SHOWN 6

#define for_each_available(backend, report)        \
	vec_for_each(backend, &(report)->backends) \
		if ((backend)->available)

static const struct row {
	const char *title, *meaning;
	bool is_count;
} rows[] = {
	{ "samples", "", true },
	{ "interrupted", "the kernel ran during the sample" },
	{ "retaken", "attempts that the backend threw away", true },
	{ "slow core", "the canary was slow beside the sample" },
	{ "spread", "the middle half of a schedule's samples" },
	{ "tail", "the 99th percentile, over the median" },
	{ "worst", "the slowest sample, over the median" },
	{ "resolution", "smaller differences can be chance" },
};

static double figure_of(const struct backend_noise *backend, size_t row)
{
	double samples = (double)backend->samples;
	const double figures[ARRAY_SIZE(rows)] = { samples,
						   backend->unwatched
							   ? NAN
							   : (double)backend->interrupted / samples,
						   (double)backend->retaken,
						   (double)backend->slow / samples,
						   backend->noise.spread,
						   backend->noise.tail,
						   backend->noise.worst,
						   backend->noise.resolution };

	return figures[row];
}

static void print_figure(double figure, bool is_count)
{
	if (isnan(figure))
		printf(" %10s", "unknown");
	else if (is_count)
		printf(" %10.0f", figure);
	else
		printf(" %9.2f%%", 100 * figure);
}

static void print_table(const struct noise_report *report)
{
	printf("\n  %-16s", "");
	for_each_available(backend, report) printf(" %10s", backend->name);
	printf("\n  %-16s", "clock");
	for_each_available(backend, report)
		printf(" %10s", equals(backend->unit, "cycles") ? "cycles" : "TSC");
	printf("\n");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		printf("  %-16s", rows[i].title);
		for_each_available(backend, report)
			print_figure(figure_of(backend, i), rows[i].is_count);
		printf("%s%s\n", *rows[i].meaning ? "   " : "", rows[i].meaning);
	}
}

static void print_agreement(const struct noise_report *report, const struct backend_noise *backend)
{
	printf("  %-16s", backend->name);
	for_each_available(other, report)
	{
		double tau = agreement_with(&backend->agreement, other->name);

		if (isnan(tau))
			printf(" %10s", "-");
		else
			printf(" %10.2f", tau);
	}
	printf("\n");
}

static void print_events(const struct backend_noise *backend)
{
	if (backend->events.count)
		printf("\nPer call under %-11s %12s %12s %12s\n", backend->name, "least", "median",
		       "most");
	vec_for_each(event, &backend->events)
		printf("  %-24s %12.2f %12.2f %12.2f\n", event->name, event->least, event->median,
		       event->most);
}

static void print_causes(const struct backend_noise *backend)
{
	if (!backend->interrupted)
		return;
	printf("\nWhat interrupted %s's samples:\n", backend->name);
	for (size_t i = 0; i < MIN(backend->causes.count, CAUSES_SHOWN); i++)
		printf("  %-32s %7" PRIu64 " samples %10.0f us\n", backend->causes.at[i].source,
		       backend->causes.at[i].samples, 1e6 * backend->causes.at[i].seconds);
	if (backend->causes.count > CAUSES_SHOWN)
		printf("  and %zu more, which --json lists\n",
		       backend->causes.count - CAUSES_SHOWN);
	if (backend->unexplained)
		printf("  %-32s %7" PRIu64 " samples\n", "nothing that was traced",
		       backend->unexplained);
}

static void print_trace(const struct noise_report *report)
{
	if (!report->trace.available) {
		printf("\nNothing was traced: %s.\n", report->trace.why);
		return;
	}
	for_each_available(backend, report) print_causes(backend);
	printf("\n%-26s %10s %16s\n", "All that the core did:", "traced", "counted by Linux");
	vec_for_each(source, &report->trace.sources) {
		if (!source->traced && !(source->counted > 0))
			continue;
		printf("  %-24s %10" PRIu64, source->source, source->traced);
		if (!isnan(source->counted))
			printf(" %16.0f", source->counted);
		printf("\n");
	}
	printf("  %-24s %10" PRIu64 "\n", "lost", report->trace.lost);
}

void noise_print(const struct noise_report *report)
{
	printf("%s: %u schedules on core %u, in %u rounds under each backend\n", report->function,
	       report->schedules, report->core, report->rounds);
	vec_for_each(backend, &report->backends)
		if (!backend->available)
			printf("%s is left out: %s\n", backend->name, backend->why);
	print_table(report);
	printf("\nHow well rankings agree (Kendall's tau; against itself, between the run's halves):\n");
	for_each_available(backend, report) print_agreement(report, backend);
	for_each_available(backend, report) print_events(backend);
	print_trace(report);
}
