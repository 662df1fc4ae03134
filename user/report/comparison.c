// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/comparison.h"

#include <math.h>
#include <stdio.h>

#include "report/terminal.h"

#define FRONT_SHOWN 10

static void print_runs(const struct comparison *comparison)
{
	printf("%" PRIu64 " schedules were measured in all of these runs:\n", comparison->matched);
	for (size_t i = 0; i < comparison->runs.count; i++) {
		const struct compared_run *run = &comparison->runs.at[i];

		printf("  %zu  %s: %" PRIu64 " schedules, %s backend, %s\n", i + 1, run->folder,
		       run->measured, run->backend, run->cpu);
		if (run->best.is_winner)
			printf("     Its search has a winner, with a confirmed gain of %.1f%%.\n",
			       100 * run->best.runs.at[i].gain);
	}
}

static void print_agreement(const struct comparison *comparison)
{
	printf("\nRank agreement (Kendall tau; 1 is the same ranking)\n");
	vec_for_each(pair, &comparison->pairs) {
		printf("  %u and %u", pair->first + 1, pair->second + 1);
		terminal_print_cell(pair->kendall_tau, 7, 3);
		printf("\n");
	}
}

static void print_version(const struct compared_version *version)
{
	vec_for_each(outcome, &version->runs) {
		if (isnan(outcome->regret))
			printf(" %9s", "-");
		else
			printf(" %+8.1f%%", 100 * outcome->regret);
	}
	if (version->is_winner)
		printf("   the winner of %u\n", version->winner_of + 1);
	else
		printf("   %s\n", version->runs.at[0].rank);
}

static void print_regrets(const struct comparison *comparison)
{
	printf("\nCost above each run's best\n%14s", "");
	for (size_t i = 0; i < comparison->runs.count; i++)
		printf("     in %-2zu", i + 1);
	printf("   rank in 1\n");
	for (size_t i = 0; i < comparison->runs.count; i++) {
		if (!comparison->runs.at[i].has_best)
			continue;
		printf("  best of %-4zu", i + 1);
		print_version(&comparison->runs.at[i].best);
	}
	for (size_t i = 0; i < MIN(comparison->pareto.count, FRONT_SHOWN); i++) {
		printf("  pareto:%-5zu", i);
		print_version(&comparison->pareto.at[i]);
	}
}

void comparison_print(const struct comparison *comparison)
{
	bool has_gaps = false;

	print_runs(comparison);
	print_agreement(comparison);
	print_regrets(comparison);
	vec_for_each(version, &comparison->pareto)
		has_gaps |= !version->measured_in_all;
	if (has_gaps)
		printf("A dash: that run never measured this winner, which may be slower there.\n");
	printf("\nThe Pareto front has %s%zu. Take one with 'ordo emit RUN RUN... --schedule "
	       "pareto:N'.\n",
	       comparison->pareto_complete ? "" : "at least ", comparison->pareto.count);
}
