// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/compare.h"

#include "cli/commands.h"
#include "cli/input.h"
#include "report/explanation.h"

int profiles_open(const struct words *folders, struct profiles *profiles)
{
	int err = 0;

	*profiles = (struct profiles){ xcalloc(folders->count, sizeof(struct profile)) };
	if (folders->count > MOST_RUNS)
		return fail(EUSAGE, "give at most %d runs, not %zu", MOST_RUNS, folders->count);
	for (; profiles->count < folders->count && !err; profiles->count++)
		err = profile_open(folders->at[profiles->count], &profiles->at[profiles->count]);
	return err;
}

void profiles_close(struct profiles *profiles)
{
	vec_for_each(profile, profiles)
		profile_close(profile);
	free(profiles->at);
}

static int add_run(struct comparison *comparison, const struct profile *profile)
{
	if (comparison_add(comparison, profile))
		return 0;
	if (!profile->ranking.by_cost.count)
		return fail(ENODATA, "%s has no measured schedules; compare runs of 'ordo explore'",
			    profile->run->folder);
	return fail(EINVAL,
		    "%s has no schedule in common with the runs before it; to measure the same "
		    "instructions elsewhere, use 'ordo explore %s -o RUN' there",
		    profile->run->folder, comparison->runs.at[0]->run->folder);
}

int compare_runs(const struct words *folders, json_t **result)
{
	struct comparison comparison = { 0 };
	struct profiles profiles;
	int err = profiles_open(folders, &profiles);

	vec_for_each(profile, &profiles)
		err = err ?: add_run(&comparison, profile);
	*result = err ? NULL : comparison_to_json(&comparison);
	comparison_free(&comparison);
	profiles_close(&profiles);
	return err;
}

static int compare(struct invocation *invocation)
{
	json_t *result;
	int err = compare_runs(&invocation->operands, &result);

	if (!err && option_given(invocation, "json"))
		json_print(result);
	else if (!err)
		explanation_print_comparison(result);
	json_decref(result);
	return err;
}

static const struct option_group compare_group = { "Output", (const struct option_spec[]){
								     JSON_OPTION, { 0 } } };

static const struct command command_compare = {
	"compare",
	"RUN RUN...",
	"Compare runs of one kernel from different machines or backends",
	"  ordo compare zen3 skylake\n"
	"  ordo emit zen3 skylake --schedule pareto -o kernel.o\n",
	2,
	ANY_NUMBER,
	{ &compare_group },
	compare,
};
REGISTER_COMMAND(command_compare);
