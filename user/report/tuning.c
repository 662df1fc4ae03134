// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/tuning.h"

#include <stdio.h>

static void print_rules(const json_t *verdict)
{
	const json_t *shares = json_object_get(verdict, "contributions"), *rule;
	size_t index;

	if (!shares)
		return;
	printf("Order gave %.1f%%, pipelining %.1f%% and peephole rules %.1f%%.\n\n",
	       100 * json_get_figure(shares, "order"), 100 * json_get_figure(shares, "pipeline"),
	       100 * json_get_figure(shares, "peephole"));
	printf("  %-22s%8s%8s%8s\n", "rule", "matched", "kept", "gain");
	json_array_foreach(json_object_get(verdict, "rules"), index, rule)
		if (json_get_integer(rule, "matched"))
			printf("  %-22s%8" PRId64 "%8" PRId64 "%7.1f%%\n",
			       json_get_text(rule, "name"), json_get_integer(rule, "matched"),
			       json_get_integer(rule, "applied"),
			       100 * json_get_figure(rule, "gain"));
	printf("\n");
}

void tuning_print_details(const struct run *run)
{
	const json_t *verdict = run_record(run, "verdict");

	printf("\nApart from that, the baseline's best placement costs %.1f%% less than its worst.\n",
	       100 * json_get_figure(verdict, "placement_gain"));
	print_rules(verdict);
	printf("%s/best.s and %s/best.o hold %s.\n", run->folder, run->folder,
	       json_is_true(json_object_get(verdict, "improved"))
		       ? "the best schedule"
		       : "the baseline, at its best placement");
}
