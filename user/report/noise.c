// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/noise.h"

#include <math.h>
#include <stdio.h>

#define CAUSES_SHOWN 6

static const struct row {
	const char *key, *title, *meaning;
	enum {
		COUNT,
		SHARE,
		FRACTION
	} form;
} rows[] = {
	{ "samples", "samples", "", COUNT },
	{ "interrupted", "interrupted", "the kernel ran during the sample", SHARE },
	{ "retaken", "retaken", "attempts that the backend threw away", COUNT },
	{ "slow", "slow core", "the canary was slow beside the sample", SHARE },
	{ "spread", "spread", "the middle half of a schedule's samples", FRACTION },
	{ "tail", "tail", "the 99th percentile, over the median", FRACTION },
	{ "worst", "worst", "the slowest sample, over the median", FRACTION },
	{ "resolution", "resolution", "smaller differences can be chance", FRACTION },
};

static bool is_available(const json_t *object)
{
	return json_is_true(json_object_get(object, "available"));
}

static void print_row(const json_t *backends, const struct row *row)
{
	const json_t *backend;
	size_t i;

	printf("  %-16s", row->title);
	json_array_foreach(backends, i, backend) {
		double value = json_get_figure(backend, row->key);

		if (row->form == COUNT)
			printf(" %10.0f", value);
		else
			printf(" %9.2f%%",
			       100 * value /
				       (row->form == SHARE ? json_get_figure(backend, "samples")
							   : 1));
	}
	printf("%s%s\n", *row->meaning ? "   " : "", row->meaning);
}

static void print_agreement(const json_t *backends)
{
	const json_t *backend, *other;
	size_t i, j;

	printf("\nHow well rankings agree (Kendall's tau; against itself, between the run's halves):\n");
	json_array_foreach(backends, i, backend) {
		printf("  %-16s", json_get_text(backend, "name"));
		json_array_foreach(backends, j, other) {
			double tau = json_get_figure(json_object_get(backend, "agreement"),
						     json_get_text(other, "name"));

			if (isnan(tau))
				printf(" %10s", "-");
			else
				printf(" %10.2f", tau);
		}
		printf("\n");
	}
}

static void print_events(const json_t *backend)
{
	const json_t *event;
	size_t i;

	json_array_foreach(json_object_get(backend, "events"), i, event) {
		if (!i)
			printf("\nPer call under %-11s %12s %12s %12s\n",
			       json_get_text(backend, "name"), "least", "median", "most");
		printf("  %-24s %12.2f %12.2f %12.2f\n", json_get_text(event, "name"),
		       json_get_figure(event, "least"), json_get_figure(event, "median"),
		       json_get_figure(event, "most"));
	}
}

static void print_causes(const json_t *backend)
{
	const json_t *causes = json_object_get(backend, "causes");

	if (!json_get_integer(backend, "interrupted"))
		return;
	printf("\nWhat interrupted %s's samples:\n", json_get_text(backend, "name"));
	for (size_t i = 0; i < MIN(json_array_size(causes), CAUSES_SHOWN); i++) {
		const json_t *cause = json_array_get(causes, i);

		printf("  %-32s %7" PRId64 " samples %10.0f us\n", json_get_text(cause, "source"),
		       json_get_integer(cause, "samples"), 1e6 * json_get_figure(cause, "seconds"));
	}
	if (json_array_size(causes) > CAUSES_SHOWN)
		printf("  and %zu more, which --json lists\n",
		       json_array_size(causes) - CAUSES_SHOWN);
	if (json_get_integer(backend, "unexplained"))
		printf("  %-32s %7" PRId64 " samples\n", "nothing that was traced",
		       json_get_integer(backend, "unexplained"));
}

static void print_trace(const json_t *trace, const json_t *backends)
{
	const json_t *backend, *source;
	size_t i;

	if (!is_available(trace)) {
		printf("\nNothing was traced: %s.\n", json_get_text(trace, "why"));
		return;
	}
	json_array_foreach(backends, i, backend)
		print_causes(backend);
	printf("\n%-26s %10s %16s\n", "All that the core did:", "traced", "counted by Linux");
	json_array_foreach(json_object_get(trace, "sources"), i, source) {
		if (!json_get_integer(source, "traced") && !json_get_integer(source, "counted"))
			continue;
		printf("  %-24s %10" PRId64, json_get_text(source, "source"),
		       json_get_integer(source, "traced"));
		if (json_is_integer(json_object_get(source, "counted")))
			printf(" %16" PRId64, json_get_integer(source, "counted"));
		printf("\n");
	}
	printf("  %-24s %10" PRId64 "\n", "lost", json_get_integer(trace, "lost"));
}

void noise_print(const json_t *survey)
{
	json_t *available = json_array(), *backend;
	size_t i;

	printf("%s: %" PRId64 " schedules on core %" PRId64 ", in %" PRId64
	       " rounds under each backend\n",
	       json_get_text(survey, "function"), json_get_integer(survey, "schedules"),
	       json_get_integer(survey, "core"), json_get_integer(survey, "rounds"));
	json_array_foreach(json_object_get(survey, "backends"), i, backend)
		if (is_available(backend))
			json_array_append(available, backend);
		else
			printf("%s is left out: %s\n", json_get_text(backend, "name"),
			       json_get_text(backend, "why"));
	printf("\n  %-16s", "");
	json_array_foreach(available, i, backend)
		printf(" %10s", json_get_text(backend, "name"));
	printf("\n  %-16s", "clock");
	json_array_foreach(available, i, backend)
		printf(" %10s",
		       equals(json_get_text(backend, "unit"), "cycles") ? "cycles" : "TSC");
	printf("\n");
	for (i = 0; i < ARRAY_SIZE(rows); i++)
		print_row(available, &rows[i]);
	print_agreement(available);
	json_array_foreach(available, i, backend)
		print_events(backend);
	print_trace(json_object_get(survey, "trace"), available);
	json_decref(available);
}
