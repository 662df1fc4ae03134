// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/explanation.h"

#include <math.h>
#include <stdio.h>

#define LINE_WIDTH 96
#define FRONT_SHOWN 10

static double percent(const json_t *owner, const char *key)
{
	return 100 * json_get_figure(owner, key);
}

static bool is_set(const json_t *owner, const char *key)
{
	return json_is_true(json_object_get(owner, key));
}

/* A dash stands for what the data leave undefined. */
static void print_cell(double value, int width, int decimals)
{
	if (isnan(value))
		printf(" %*s", width, "-");
	else
		printf(" %*.*f", width, decimals, value);
}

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

static void print_findings(const json_t *analysis)
{
	const json_t *item;
	size_t index;

	printf("\nFindings\n");
	json_array_foreach(json_object_get(analysis, "findings"), index, item)
		print_paragraph((char[]){ (char)('1' + index), '.', ' ', 0 },
				json_get_text(item, "text"));
	if (!json_get_integer(json_object_get(analysis, "model"), "held_out"))
		printf("  Too few schedules have undisturbed samples to look for any.\n");
	else if (!json_array_size(json_object_get(analysis, "findings")))
		printf("  No \"A before B\" decision predicts the cost of schedules held out.\n");
	json_array_foreach(json_object_get(analysis, "mechanisms"), index, item)
		print_paragraph("", json_get_text(item, "text"));
}

static void print_spread(const json_t *analysis)
{
	const json_t *item;
	size_t index;

	printf("\n%-20s %12s %9s %9s %9s %17s\n", "Against", "cost", "fastest %", "median %",
	       "slowest %", "faster schedules");
	json_array_foreach(json_object_get(analysis, "baselines"), index, item) {
		printf("  %-18s", json_get_text(item, "name"));
		print_cell(json_get_figure(item, "cost"), 12, 2);
		print_cell(percent(item, "fastest"), 9, 1);
		print_cell(percent(item, "median"), 9, 1);
		print_cell(percent(item, "slowest"), 9, 1);
		printf(" %17" PRId64 "%s\n", json_get_integer(item, "faster_schedules"),
		       is_set(item, "same_code") ? "  (the same code)" : "");
	}
}

static void print_test(const char *name, const json_t *test)
{
	printf("  %-28s", name);
	if (isnan(json_get_figure(test, "f")))
		printf("undefined for these samples\n");
	else
		printf("F(%.0f, %.1f) = %.4g, log10 p = %.1f\n", json_get_figure(test, "df1"),
		       json_get_figure(test, "df2"), json_get_figure(test, "f"),
		       json_get_figure(test, "log10_p"));
}

static void print_influence(const char *name, const json_t *influence)
{
	if (!isnan(json_get_figure(influence, "r")))
		printf("  %-28sr = %.3f, %s\n", name, json_get_figure(influence, "r"),
		       is_set(influence, "matters") ? "which shows in the costs" : "negligible");
}

static void print_tests(const json_t *analysis)
{
	const json_t *welch = json_object_get(analysis, "welch"),
		     *order = json_object_get(analysis, "visiting_order"),
		     *stability = json_object_get(analysis, "stability");

	printf("\nTests on %" PRId64 " schedules (%" PRId64
	       " left out, since their undisturbed samples do not vary)\n",
	       json_get_integer(welch, "schedules"), json_get_integer(welch, "left_out"));
	print_test("means (Welch)", welch);
	if (!isnan(json_get_figure(welch, "eta_squared")))
		printf("  %-28s%.4f\n", "partial eta squared",
		       json_get_figure(welch, "eta_squared"));
	print_test("spreads (Brown-Forsythe)", json_object_get(analysis, "brown_forsythe"));
	printf("  %-28s%" PRId64 " unstable, %" PRId64 " multi-modal\n", "schedules",
	       json_get_integer(json_object_get(stability, "unstable"), "count"),
	       json_get_integer(json_object_get(stability, "multi_modal"), "count"));
	print_influence("drift over time", json_object_get(order, "drift"));
	print_influence("the schedule visited before", json_object_get(order, "carry_over"));
}

static void print_counters(const json_t *analysis)
{
	const json_t *item;
	size_t index;

	json_array_foreach(json_object_get(analysis, "counters"), index, item) {
		if (!index)
			printf("\n%-40s %12s %12s %11s %11s\n", "Counters, per call", "least",
			       "most", "eta squared", "Kendall tau");
		printf("  %-38s", json_get_text(item, "name"));
		print_cell(json_get_figure(item, "min"), 12, 2);
		print_cell(json_get_figure(item, "max"), 12, 2);
		print_cell(json_get_figure(item, "eta_squared"), 11, 3);
		print_cell(json_get_figure(item, "kendall_tau"), 11, 3);
		printf("\n");
	}
}

static void print_clusters(const json_t *analysis)
{
	const json_t *item, *type;
	size_t index, type_index;

	json_array_foreach(json_object_get(analysis, "clusters"), index, item) {
		const json_t *pattern = json_array_get(json_object_get(item, "patterns"), 0);

		if (!index)
			printf("\n%-14s %10s  %s\n", "Clusters, cost", "schedules",
			       "most typical pattern (times in a schedule here, and overall)");
		printf("  %12.2f %10" PRId64, json_get_figure(item, "cost"),
		       json_get_integer(item, "schedules"));
		json_array_foreach(json_object_get(pattern, "types"), type_index, type)
			printf("%s %s", type_index ? "," : " ", json_string_value(type));
		if (pattern)
			printf(" (%.2f, %.2f)", json_get_figure(pattern, "per_schedule"),
			       json_get_figure(pattern, "overall"));
		printf("\n");
	}
}

void explanation_print_analysis(const json_t *analysis)
{
	if (!json_get_integer(analysis, "enumerated")) {
		printf("\nThis run enumerated no schedules, so there are no statistics; "
		       "'ordo explore --sample N' takes a run that has them.\n");
		return;
	}
	print_findings(analysis);
	print_spread(analysis);
	print_tests(analysis);
	print_counters(analysis);
	print_clusters(analysis);
}

static void print_match(const json_t *match)
{
	const json_t *run;
	size_t index;

	json_array_foreach(json_object_get(match, "runs"), index, run)
		printf(" %+8.1f%%", percent(run, "regret"));
	printf("   %s\n", json_get_text(json_array_get(json_object_get(match, "runs"), 0), "rank"));
}

void explanation_print_comparison(const json_t *comparison)
{
	size_t front = json_array_size(json_object_get(comparison, "pareto"));
	const json_t *item;
	size_t index;

	printf("%" PRId64 " schedules were measured in all of these runs:\n",
	       json_get_integer(comparison, "matched"));
	json_array_foreach(json_object_get(comparison, "runs"), index, item)
		printf("  %zu  %s: %" PRId64 " schedules, %s backend, %s\n", index + 1,
		       json_get_text(item, "folder"), json_get_integer(item, "measured"),
		       json_get_text(item, "backend"), json_get_text(item, "cpu"));
	printf("\nRank agreement (Kendall tau; 1 is the same ranking)\n");
	json_array_foreach(json_object_get(comparison, "pairs"), index, item) {
		printf("  %" PRId64 " and %" PRId64, json_get_integer(item, "first") + 1,
		       json_get_integer(item, "second") + 1);
		print_cell(json_get_figure(item, "kendall_tau"), 7, 3);
		printf("\n");
	}
	printf("\nCost above each run's best\n%14s", "");
	json_array_foreach(json_object_get(comparison, "runs"), index, item)
		printf("     in %-2zu", index + 1);
	printf("   rank in 1\n");
	json_array_foreach(json_object_get(comparison, "runs"), index, item) {
		printf("  best of %-4zu", index + 1);
		print_match(json_object_get(item, "best"));
	}
	for (size_t i = 0; i < MIN(front, FRONT_SHOWN); i++) {
		printf("  pareto:%-5zu", i);
		print_match(json_array_get(json_object_get(comparison, "pareto"), i));
	}
	printf("\nThe Pareto front has %s%zu. Take one with 'ordo emit RUN RUN... --schedule "
	       "pareto:N'.\n",
	       is_set(comparison, "pareto_complete") ? "" : "at least ", front);
}
