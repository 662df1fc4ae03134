// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/tuning.h"

#include <math.h>
#include <stdio.h>

#include "report/terminal.h"

static void print_rules(const struct verdict_record *verdict)
{
	printf("Order gave %.1f%%, pipelining %.1f%% and peephole rules %.1f%%.\n\n",
	       100 * verdict->contributions.order, 100 * verdict->contributions.pipeline,
	       100 * verdict->contributions.peephole);
	printf("  %-22s%8s%8s%8s\n", "rule", "matched", "kept", "gain");
	vec_for_each(rule, &verdict->rules)
		if (rule->matched)
			printf("  %-22s%8" PRIu64 "%8" PRIu64 "%7.1f%%\n", rule->name,
			       rule->matched, rule->applied, 100 * rule->gain);
	printf("\n");
}

static void print_details(const struct run *run)
{
	printf("\n");
	if (run->verdict.placement_gain > 0)
		printf("Apart from that, the baseline's best placement costs %.1f%% less than its worst.\n",
		       100 * run->verdict.placement_gain);
	if (run->verdict.has_rules && !isnan(run->verdict.gain))
		print_rules(&run->verdict);
	printf("%s/best.s and %s/best.o hold %s.\n", run->folder, run->folder,
	       run->verdict.improved ? "the best schedule" : "the baseline, at its best placement");
}

int tuning_print(const char *folder)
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
