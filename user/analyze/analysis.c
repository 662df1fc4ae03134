// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/analysis.h"

#include <math.h>

#include "analyze/clusters.h"
#include "analyze/findings.h"
#include "analyze/timeline.h"
#include "base/numbers.h"

/* An unstable schedule deviates this many times as much as is usual, and by this much of its cost.
 */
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

/* Where a cost lies among the schedules', and how far theirs reach around it. */
static json_t *describe_standing(const struct profile *profile, const char *name, double cost)
{
	json_int_t faster = 0;

	vec_for_each(schedule, &profile->ranking.by_cost)
		faster += profile_cost(profile, *schedule) < cost;
	return json_pack("{sososIsososo}", "name", json_text(name), "cost", json_figure(cost),
			 "faster_schedules", faster, "fastest",
			 json_figure(cost_at(profile, 0) / cost - 1), "median",
			 json_figure(cost_at(profile, 0.5) / cost - 1), "slowest",
			 json_figure(cost_at(profile, 1) / cost - 1));
}

static json_t *list_baselines(const struct profile *profile, const json_t *summary)
{
	json_t *second = json_object_get(summary, "second_baseline"), *standing;
	json_t *list = json_pack(
		"[o]", describe_standing(profile, "default", profile->ranking.baseline.cost));

	if (!second)
		return list;
	standing = describe_standing(profile, "no post-RA", json_get_figure(second, "cost"));
	json_object_update(standing, second);
	json_array_append_new(list, standing);
	return list;
}

static json_t *list_contenders(const struct profile *profile)
{
	json_t *list = json_array(), *contender;
	size_t index;

	json_array_foreach(json_object_get(run_record(profile->run, "contest"), "contenders"),
			   index, contender) {
		json_t *standing = describe_standing(profile, json_get_text(contender, "name"),
						     json_get_figure(contender, "cost"));

		json_object_update(standing, contender);
		json_array_append_new(list, standing);
	}
	return list;
}

static json_t *describe_test(const struct profile *profile, struct f_test test)
{
	json_int_t groups = (json_int_t)profile->welch.groups;

	return json_pack("{sosososo sIsI}", "f", json_figure(test.f), "df1", json_figure(test.df1),
			 "df2", json_figure(test.df2), "log10_p", json_figure(test.log10_p),
			 "schedules", groups, "left_out",
			 (json_int_t)profile->ranking.by_cost.count - groups);
}

static json_t *list_counters(const struct profile *profile)
{
	size_t count = profile->trusted.count;
	double *costs = xcalloc(2 * count, sizeof(double)), *means = costs + count;
	json_t *list = json_array();

	vec_for_each(counter, &profile->counters) {
		double low = NAN, high = NAN;

		for (size_t i = 0; i < count; i++) {
			costs[i] = profile_cost(profile, profile->trusted.at[i]);
			means[i] = counter->means[profile->trusted.at[i]];
			low = fmin(low, means[i]);
			high = fmax(high, means[i]);
		}
		json_array_append_new(
			list,
			json_pack("{sososososo}", "name", json_text(counter->name), "min",
				  json_figure(low), "max", json_figure(high), "eta_squared",
				  json_figure(anova_eta_squared(&counter->anova)), "kendall_tau",
				  json_figure(kendall_tau_b(costs, means, count))));
	}
	free(costs);
	return list;
}

static double usual_deviation(const struct profile *profile)
{
	VEC(double) deviations = { 0 };
	double usual;

	vec_for_each(schedule, &profile->trusted)
		if (profile->ranking.schedules[*schedule].undisturbed >= FEWEST_FOR_STABILITY)
			vec_push(&deviations, profile->ranking.schedules[*schedule].deviation);
	numbers_sort(deviations.at, deviations.count);
	usual = deviations.count ? numbers_quantile(deviations.at, deviations.count, 0.5) : NAN;
	vec_free(&deviations);
	return usual;
}

static void add_example(const struct profile *profile, u32 schedule, json_t *kind)
{
	const struct estimate *own = &profile->ranking.schedules[schedule];
	s64 count = json_get_integer(kind, "count") + 1;

	json_integer_set(json_object_get(kind, "count"), count);
	if (count <= EXAMPLES)
		json_array_append_new(
			json_object_get(kind, "fastest"),
			json_pack("{sosososi}", "rank", json_text(run_rank(profile->run, schedule)),
				  "cost", json_figure(own->cost), "deviation",
				  json_figure(own->deviation), "modes", profile->modes[schedule]));
}

static json_t *describe_stability(const struct profile *profile)
{
	json_t *unstable = json_pack("{sis[]}", "count", 0, "fastest");
	json_t *multi_modal = json_deep_copy(unstable);
	double usual = usual_deviation(profile);

	vec_for_each(schedule, &profile->trusted) {
		const struct estimate *own = &profile->ranking.schedules[*schedule];

		if (own->undisturbed >= FEWEST_FOR_STABILITY &&
		    own->deviation > fmax(UNSTABLE_FACTOR * usual, UNSTABLE_SHARE * own->cost))
			add_example(profile, *schedule, unstable);
		if (profile->modes[*schedule] > 1)
			add_example(profile, *schedule, multi_modal);
	}
	return json_pack("{sososo}", "median_deviation", json_figure(usual), "unstable", unstable,
			 "multi_modal", multi_modal);
}

int analysis_of(const struct profile *profile, u32 clusters, json_t **analysis)
{
	json_t *welch = describe_test(profile, welch_test(&profile->welch));

	json_object_set_new(welch, "eta_squared", json_figure(anova_eta_squared(&profile->costs)));
	*analysis = summary_of(profile->run, &profile->ranking);
	json_object_update_new(*analysis,
			       json_pack("{sIsIsososososososo}", "enumerated",
					 (json_int_t)profile->ranking.by_cost.count, "analyzed",
					 (json_int_t)profile->trusted.count, "baselines",
					 list_baselines(profile, *analysis), "contenders",
					 list_contenders(profile), "welch", welch, "brown_forsythe",
					 describe_test(profile, anova_test(&profile->spreads)),
					 "counters", list_counters(profile), "stability",
					 describe_stability(profile), "clusters",
					 clusters_of(profile, clusters)));
	json_object_update_new(*analysis, findings_of(profile));
	return timeline_describe(profile, *analysis);
}
