// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/compare.h"

static int add_run(struct matching *matching, const struct profile *profile)
{
	if (matching_add(matching, profile))
		return 0;
	if (!profile->ranking.by_cost.count && !profile->run->verdict.is_tuned)
		return fail(
			ENODATA,
			"%s has no measured schedules; compare runs of 'ordo explore' or 'ordo tune'",
			profile->run->folder);
	return fail(EINVAL,
		    "%s has no schedule in common with the runs before it; to measure the same "
		    "instructions elsewhere, use 'ordo explore %s -o RUN' there",
		    profile->run->folder, matching->runs.at[0]->run->folder);
}

int compare_open(const struct words *folders, struct compared_runs *runs)
{
	struct matching matching = { 0 };
	int err = profiles_open(folders, &runs->profiles);

	vec_for_each(profile, &runs->profiles)
		err = err ?: add_run(&matching, profile);
	runs->comparison = err ? (struct comparison){ 0 } : comparison_of(&matching);
	matching_free(&matching);
	return err;
}

void compare_close(struct compared_runs *runs)
{
	comparison_free(&runs->comparison);
	profiles_close(&runs->profiles);
}
