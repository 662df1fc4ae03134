// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/synthesis.h"

#include <math.h>
#include <stdio.h>

#define MOST_RULES 6
#define MOST_OFFSETS 4
#define COLUMN 36

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static void print_list(const char *before, const struct words *words)
{
	vec_for_each(word, words)
		printf("%s%s", word == words->at ? before : ", ", *word);
}

static void print_rule(const struct synthesised_rule *rule)
{
	printf("Missed optimisation");
	for (size_t i = 0; i < MIN(rule->offsets.count, MOST_OFFSETS); i++)
		printf("%s+%#x", i ? ", " : " at ", rule->offsets.at[i]);
	if (rule->offsets.count > MOST_OFFSETS)
		printf(" and %zu more", rule->offsets.count - MOST_OFFSETS);
	printf("%s", rule->critical ? ", on the critical path" : "");
	if (isfinite(rule->gain))
		printf("; it gains %.1f%%", 100 * rule->gain);
	printf(":\n\n  %-*s %s\n", COLUMN, "is", "could be");
	for (size_t i = 0; i < MAX(rule->before.count, rule->after.count); i++) {
		const char *left = i < rule->before.count ? rule->before.at[i] : "";

		if (i < rule->after.count)
			printf("  %-*s %s\n", COLUMN, left, rule->after.at[i]);
		else
			printf("  %s\n", left);
	}
	printf("\n  Z3 proves that %s is the same", rule->result);
	print_list(" for all ", &rule->inputs);
	print_list(". It needs ", &rule->extensions);
	printf(".\n  %u instruction%s for %u, copies aside, and a latency of about %u for %u.\n\n",
	       rule->instructions_after, plural(rule->instructions_after),
	       rule->instructions_before, rule->latency_after, rule->latency_before);
}

void synthesis_print(const struct verdict_record *verdict)
{
	const struct synthesis_record *record = &verdict->synthesis;

	printf("Synthesis proved %" PRIu64 " rule%s for %" PRIu64 " cone%s in %.2f s",
	       record->proved, plural(record->proved), record->cones, plural(record->cones),
	       record->seconds);
	if (record->cached)
		printf(", %" PRIu64 " from the cache", record->cached);
	if (record->rules.count)
		printf(". The winner has %zu, for a gain of %.1f%%", record->rules.count,
		       100 * verdict->contributions.synthesis);
	else if (record->proved)
		printf(". None measured faster");
	printf(".\n\n");
	for (size_t i = 0; i < MIN(record->rules.count, MOST_RULES); i++)
		print_rule(&record->rules.at[i]);
	if (record->rules.count > MOST_RULES)
		printf("--json has the other %zu.\n\n", record->rules.count - MOST_RULES);
}
