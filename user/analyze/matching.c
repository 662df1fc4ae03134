// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/matching.h"

#include "base/table.h"

/* The numbers that the matching would have with one more run. */
static void match_schedules(const struct matching *matching, const struct profile *run,
			    struct matching *grown)
{
	struct table hashes = { RUN_HASH_BYTES };
	VEC(u32) owners = { 0 };

	vec_for_each(schedule, &run->ranking.by_cost)
		if (table_add(&hashes, run_hash(run->run, *schedule)) == owners.count)
			vec_push(&owners, *schedule);
	if (!matching->runs.count)
		vec_for_each(schedule, &owners)
			vec_push(&grown->numbers, *schedule);
	for (size_t match = 0; match < matching->matched && owners.count; match++) {
		s64 found = table_find(&hashes, run_hash(matching->runs.at[0]->run,
							 matching_number(matching, match, 0)));

		if (found < 0)
			continue;
		for (size_t i = 0; i < matching->runs.count; i++)
			vec_push(&grown->numbers, matching_number(matching, match, i));
		vec_push(&grown->numbers, owners.at[found]);
	}
	table_free(&hashes);
	vec_free(&owners);
}

/* Searches need no schedule in common, since their winners are compared through the baseline. */
static bool are_searches_of_one_baseline(const struct matching *matching, const struct run *run)
{
	bool has_search = run->verdict.is_tuned;

	vec_for_each(earlier, &matching->runs) {
		if (!equals((*earlier)->run->baseline.hash, run->baseline.hash))
			return false;
		has_search |= (*earlier)->run->verdict.is_tuned;
	}
	return has_search;
}

bool matching_add(struct matching *matching, const struct profile *run)
{
	struct matching grown = { 0 };

	match_schedules(matching, run, &grown);
	if (!grown.numbers.count && !are_searches_of_one_baseline(matching, run->run))
		return false;
	vec_push(&matching->runs, run);
	vec_free(&matching->numbers);
	matching->numbers = grown.numbers;
	matching->matched = grown.numbers.count / matching->runs.count;
	return true;
}

void matching_free(struct matching *matching)
{
	vec_free(&matching->runs);
	vec_free(&matching->numbers);
}
