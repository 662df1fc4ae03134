// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/analysis.h"

#include <math.h>

#include "base/numbers.h"

/* An unstable schedule deviates this many times the usual, and by this much of its cost. */
#define UNSTABLE_FACTOR 3
#define UNSTABLE_SHARE 0.01
#define FEWEST_FOR_STABILITY 5
#define EXAMPLES 10

static double cost_at(const struct profile *profile, double place)
{
	const struct ranking *ranking = &profile->ranking;

	if (!ranking->by_cost.count)
		return NAN;
	place *= (double)(ranking->by_cost.count - 1);
	return (profile_cost(profile, ranking->by_cost.at[(size_t)floor(place)]) +
		profile_cost(profile, ranking->by_cost.at[(size_t)ceil(place)])) /
	       2;
}

static struct reference_cost locate(const struct profile *profile, const char *name, double cost)
{
	struct reference_cost reference = { name, cost, .fastest = cost_at(profile, 0) / cost - 1,
					    .median = cost_at(profile, 0.5) / cost - 1,
					    .slowest = cost_at(profile, 1) / cost - 1 };

	vec_for_each(schedule, &profile->ranking.by_cost)
		reference.faster_schedules += profile_cost(profile, *schedule) < cost;
	return reference;
}

static void add_baselines(const struct profile *profile, struct analysis *analysis)
{
	const struct summary *summary = &analysis->summary;
	struct reference_cost second;

	vec_push(&analysis->baselines, locate(profile, "default", summary->baseline.cost));
	if (!summary->has_second_baseline)
		return;
	second = locate(profile, "no post-RA", summary->second_baseline.cost);
	second.is_second_baseline = true;
	second.same_code = summary->second_baseline.same_code;
	vec_push(&analysis->baselines, second);
}

static void add_contenders(const struct profile *profile, struct analysis *analysis)
{
	vec_for_each(contender, &profile->run->contest.contenders) {
		vec_push(&analysis->contenders, locate(profile, contender->name, contender->cost));
		vec_last(&analysis->contenders)->contender = contender;
	}
}

static void add_tests(const struct profile *profile, struct analysis *analysis)
{
	u64 tested = (u64)profile->welch.groups, left_out = profile->ranking.by_cost.count - tested;

	analysis->welch = (struct schedule_test){ welch_test(&profile->welch), tested, left_out,
						  true, anova_eta_squared(&profile->costs) };
	analysis->brown_forsythe =
		(struct schedule_test){ anova_test(&profile->spreads), tested, left_out };
}

static void add_counters(const struct profile *profile, struct analysis *analysis)
{
	size_t count = profile->analyzed.count;
	double *costs = xcalloc(2 * count, sizeof(double)), *means = costs + count;

	vec_for_each(counter, &profile->counters) {
		double low = NAN, high = NAN;

		for (size_t i = 0; i < count; i++) {
			costs[i] = profile_cost(profile, profile->analyzed.at[i]);
			means[i] = counter->means[profile->analyzed.at[i]];
			low = fmin(low, means[i]);
			high = fmax(high, means[i]);
		}
		*vec_add(&analysis->counters) =
			(struct counter_statistics){ counter->name, low, high,
						     anova_eta_squared(&counter->anova),
						     kendall_tau_b(costs, means, count) };
	}
	free(costs);
}

static double usual_deviation(const struct profile *profile)
{
	VEC(double) deviations = { 0 };
	double usual;

	vec_for_each(schedule, &profile->analyzed)
		if (profile->ranking.schedules[*schedule].undisturbed >= FEWEST_FOR_STABILITY)
			vec_push(&deviations, profile->ranking.schedules[*schedule].deviation);
	numbers_sort(deviations.at, deviations.count);
	usual = deviations.count ? numbers_quantile(deviations.at, deviations.count, 0.5) : NAN;
	vec_free(&deviations);
	return usual;
}

static void count_unstable(const struct profile *profile, u32 schedule,
			   struct unstable_schedules *kind)
{
	const struct estimate *own = &profile->ranking.schedules[schedule];

	if (kind->count++ < EXAMPLES)
		*vec_add(&kind->fastest) =
			(struct unstable_schedule){ run_rank(profile->run, schedule), own->cost,
						    own->deviation, profile->modes[schedule] };
}

static struct stability stability_of(const struct profile *profile)
{
	double usual = usual_deviation(profile);
	struct stability stability = { usual };

	vec_for_each(schedule, &profile->analyzed) {
		const struct estimate *own = &profile->ranking.schedules[*schedule];

		if (own->undisturbed >= FEWEST_FOR_STABILITY &&
		    own->deviation > fmax(UNSTABLE_FACTOR * usual, UNSTABLE_SHARE * own->cost))
			count_unstable(profile, *schedule, &stability.unstable);
		if (profile->modes[*schedule] > 1)
			count_unstable(profile, *schedule, &stability.multi_modal);
	}
	return stability;
}

int analysis_of(const struct profile *profile, u32 clusters, struct analysis *analysis)
{
	*analysis = (struct analysis){
		.summary = summary_of(profile->run, &profile->ranking),
		.analyzed = profile->analyzed.count,
		.stability = stability_of(profile),
		.clusters = clusters_of(profile, clusters),
		.findings = findings_of(profile),
	};
	add_baselines(profile, analysis);
	add_contenders(profile, analysis);
	add_tests(profile, analysis);
	add_counters(profile, analysis);
	return timeline_of(profile, &analysis->timeline);
}

void analysis_free(struct analysis *analysis)
{
	schema_free(analysis_schema(), analysis);
}
