// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/analysis.h"

#include <math.h>
#include <stdio.h>

#include "report/terminal.h"

#define LINE_WIDTH 96

static void print_paragraph(const char *bullet, const char *text)
{
	int indent = printf("  %s", bullet), column = indent;

	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column > indent && column + 1 + length > LINE_WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length + (text[length] == ' ');
	}
	printf("\n");
}

static void print_findings(const struct findings *findings)
{
	char bullet[] = "1. ";

	printf("\nFindings\n");
	vec_for_each(finding, &findings->decisions) {
		print_paragraph(bullet, finding->text);
		bullet[0]++;
	}
	if (!findings->model.held_out)
		printf("  Too few schedules have undisturbed samples to look for any.\n");
	else if (!findings->decisions.count)
		printf("  No \"A before B\" decision predicts the cost of schedules held out.\n");
	vec_for_each(mechanism, &findings->mechanisms)
		print_paragraph("", mechanism->text);
}

static void print_spread(const struct analysis *analysis)
{
	printf("\n%-20s %12s %9s %9s %9s %17s\n", "Against", "cost", "fastest %", "median %",
	       "slowest %", "faster schedules");
	vec_for_each(baseline, &analysis->baselines) {
		printf("  %-18s", baseline->name);
		terminal_print_cell(baseline->cost, 12, 2);
		terminal_print_cell(100 * baseline->fastest, 9, 1);
		terminal_print_cell(100 * baseline->median, 9, 1);
		terminal_print_cell(100 * baseline->slowest, 9, 1);
		printf(" %17" PRIu64 "%s\n", baseline->faster_schedules,
		       baseline->same_code ? "  (the same code)" : "");
	}
}

static void print_test(const char *name, const struct f_test *test)
{
	printf("  %-28s", name);
	if (!isfinite(test->f))
		printf("undefined for these samples\n");
	else
		printf("F(%.0f, %.1f) = %.4g, log10 p = %.1f\n", test->df1, test->df2, test->f,
		       test->log10_p);
}

static void print_influence(const char *name, const struct influence *influence)
{
	if (isfinite(influence->r))
		printf("  %-28sr = %.3f, %s\n", name, influence->r,
		       influence->matters ? "which shows in the costs" : "negligible");
}

static void print_tests(const struct analysis *analysis)
{
	const struct schedule_test *welch = &analysis->welch;
	const struct visiting_order *order = &analysis->timeline.visiting_order;

	printf("\nTests on %" PRIu64 " schedules (%" PRIu64
	       " left out, since their undisturbed samples do not vary)\n",
	       welch->schedules, welch->left_out);
	print_test("means (Welch)", &welch->test);
	if (isfinite(welch->eta_squared))
		printf("  %-28s%.4f\n", "partial eta squared", welch->eta_squared);
	print_test("spreads (Brown-Forsythe)", &analysis->brown_forsythe.test);
	printf("  %-28s%" PRIu64 " unstable, %" PRIu64 " multi-modal\n", "schedules",
	       analysis->stability.unstable.count, analysis->stability.multi_modal.count);
	print_influence("drift over time", &order->drift);
	print_influence("the schedule visited before", &order->carry_over);
}

static void print_counters(const struct analysis *analysis)
{
	if (analysis->counters.count)
		printf("\n%-40s %12s %12s %11s %11s\n", "Counters, per call", "least", "most",
		       "eta squared", "Kendall tau");
	vec_for_each(counter, &analysis->counters) {
		printf("  %-38s", counter->name);
		terminal_print_cell(counter->min, 12, 2);
		terminal_print_cell(counter->max, 12, 2);
		terminal_print_cell(counter->eta_squared, 11, 3);
		terminal_print_cell(counter->kendall_tau, 11, 3);
		printf("\n");
	}
}

static void print_pattern(const struct pattern *pattern)
{
	vec_for_each(type, &pattern->types)
		printf("%s %s", type == pattern->types.at ? " " : ",", *type);
	printf(" (%.2f, %.2f)", pattern->per_schedule, pattern->overall);
}

static void print_clusters(const struct clusters *clusters)
{
	if (clusters->count)
		printf("\n%-14s %10s  %s\n", "Clusters, cost", "schedules",
		       "most typical pattern (times in a schedule here, and overall)");
	vec_for_each(cluster, clusters) {
		printf("  %12.2f %10" PRIu64, cluster->cost, cluster->schedules);
		if (cluster->patterns.count)
			print_pattern(cluster->patterns.at);
		printf("\n");
	}
}

void analysis_print(const struct analysis *analysis)
{
	if (!analysis->summary.enumerated) {
		printf("\nThis run enumerated no schedules, so there are no statistics; "
		       "'ordo explore --sample N' takes a run that has them.\n");
		return;
	}
	print_findings(&analysis->findings);
	print_spread(analysis);
	print_tests(analysis);
	print_counters(analysis);
	print_clusters(&analysis->clusters);
}
