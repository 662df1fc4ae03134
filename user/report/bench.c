// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/bench.h"

#include <math.h>
#include <stdio.h>

#include "timing/estimate.h"

#define LABEL_WIDTH 24
#define SHOWN_INSTRUCTIONS 3

/* A difference can come out just below zero, which would print as -0.00. */
static double tidy(double figure)
{
	return fabs(figure) < 0.005 ? 0 : figure;
}

static void print_figure(const char *label, double figure, double low, double high, bool is_bound)
{
	printf("%-*s %2s%8.2f  (%.2f to %.2f)", LABEL_WIDTH, label, is_bound ? "<=" : "",
	       tidy(figure), tidy(low), tidy(high));
}

static void print_events(const struct bench_cost *cost)
{
	vec_for_each(event, &cost->events) {
		print_figure(event->name, event->count, event->low, event->high, false);
		printf("\n");
	}
}

static void print_with_code(const char *label, const struct bench_cost *cost)
{
	print_figure(label, cost->cycles, cost->cycles_low, cost->cycles_high, cost->is_bound);
	for (size_t i = 0; i < MIN(cost->code.count, SHOWN_INSTRUCTIONS); i++)
		printf("%s%s", i ? "; " : "  ", cost->code.at[i]);
	printf("%s\n", cost->code.count > SHOWN_INSTRUCTIONS ? "; ..." : "");
}

static void print_instruction(const struct bench_report *report)
{
	vec_for_each(chain, &report->chains) {
		char *label = xasprintf("latency from %s", chain->input);

		print_with_code(label, chain);
		free(label);
	}
	if (!report->chains.count)
		printf("%-*s none of its inputs can be made to wait for its result\n", LABEL_WIDTH,
		       "latency");
	print_with_code("throughput", &report->independent);
	print_events(&report->independent);
}

void bench_print(const struct bench_report *report)
{
	const struct bench_cost *snippet = &report->snippet;

	if (report->is_instruction) {
		print_instruction(report);
	} else {
		print_figure("cycles", snippet->cycles, snippet->cycles_low, snippet->cycles_high,
			     false);
		printf("\n");
		print_events(snippet);
	}
	printf("\nIn %s for one %s, with %.0f%% intervals; %s backend, core %u.\n", report->unit,
	       report->is_instruction ? "instruction" : "copy", 100 * CONFIDENCE, report->backend,
	       report->core);
	if (!report->quiet)
		printf("The core was not quiet, so these may be too high; try again, or another --core.\n");
}
