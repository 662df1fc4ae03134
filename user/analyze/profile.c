// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile.h"

#include <math.h>

#include "analyze/modes.h"
#include "base/numbers.h"

struct reduction {
	struct profile *profile;
	VEC(double) costs;
};

static void list_instructions(struct profile *profile)
{
	vec_for_each(block, &profile->run->space.blocks) {
		u32 first = profile->insns.count;

		vec_for_each(insn, &block->instructions)
			*vec_add(&profile->insns) =
				(struct listed_insn){ block, first, strlen(insn->bytes) / 2,
						      insn->text };
	}
	/* Damage may have taken the blocks' description. The costs are still worth having. */
	if (profile->run->schedules.count && run_order_length(profile->run) != profile->insns.count)
		vec_free(&profile->insns);
}

static void reduce_counts(struct profile *profile, u32 schedule, const struct samples *own)
{
	double calls = (double)profile->run->calibration.calls;

	for (size_t event = 0; event < profile->counters.count; event++) {
		struct counter *counter = &profile->counters.at[event];
		struct moments group = { 0 };

		for (size_t row = 0; row < own->rows.count; row++)
			if (!own->rows.at[row].disturbed)
				moments_add(&group, (double)samples_counts(own, row)[event], 1);
		anova_add(&counter->anova, group);
		counter->means[schedule] = samples_mean_count(own, event) / calls;
	}
}

/* Overwrites the costs. */
static void reduce_costs(struct profile *profile, u32 schedule, double *costs, size_t count)
{
	struct moments group = moments_of(costs, count);
	double median = profile->ranking.schedules[schedule].median;

	numbers_sort(costs, count);
	profile->means[schedule] = group.mean;
	profile->modes[schedule] = modes_count(costs, count);
	if (!(group.squares > 0))
		return;
	welch_add(&profile->welch, group);
	anova_add(&profile->costs, group);
	for (size_t i = 0; i < count; i++)
		costs[i] = fabs(costs[i] - median);
	anova_add(&profile->spreads, moments_of(costs, count));
}

static int reduce_subject(u32 subject, const struct samples *own, void *context)
{
	struct reduction *reduction = context;

	if (subject == SUBJECT_BASELINE)
		return 0;
	reduction->costs.count = 0;
	vec_for_each(sample, &own->rows)
		if (!sample->disturbed)
			vec_push(&reduction->costs, sample->cost);
	reduce_costs(reduction->profile, subject, reduction->costs.at, reduction->costs.count);
	reduce_counts(reduction->profile, subject, own);
	return 0;
}

static int reduce(struct profile *profile)
{
	size_t count = profile->run->schedules.count;
	struct reduction reduction = { profile };
	int err;

	profile->modes = xcalloc(count, sizeof(*profile->modes));
	profile->means = xcalloc(count, sizeof(*profile->means));
	vec_for_each(name, &profile->run->calibration.events)
		*vec_add(&profile->counters) =
			(struct counter){ *name, xcalloc(count, sizeof(double)) };
	vec_for_each(schedule, &profile->ranking.by_cost)
		if (profile->ranking.schedules[*schedule].undisturbed)
			vec_push(&profile->analyzed, *schedule);
	err = run_visit_subjects(profile->run, reduce_subject, &reduction);
	vec_free(&reduction.costs);
	return err;
}

int profile_open(const char *folder, struct profile *profile)
{
	int err;

	*profile = (struct profile){ 0 };
	err = run_open(folder, &profile->run);
	if (err)
		return err;
	list_instructions(profile);
	err = ranking_of(profile->run, &profile->ranking);
	return err ?: reduce(profile);
}

void profile_close(struct profile *profile)
{
	vec_for_each(counter, &profile->counters)
		free(counter->means);
	vec_free(&profile->counters);
	vec_free(&profile->insns);
	vec_free(&profile->analyzed);
	free(profile->modes);
	free(profile->means);
	ranking_free(&profile->ranking);
	run_free(profile->run);
}

int profiles_open(const struct words *folders, struct profiles *profiles)
{
	int err = 0;

	*profiles = (struct profiles){ xcalloc(folders->count, sizeof(struct profile)) };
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
