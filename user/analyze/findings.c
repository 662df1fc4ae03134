// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings.h"

#include <math.h>

#include "analyze/decisions.h"
#include "analyze/mechanisms.h"

#define HIGHEST_LOG10_P (-3.3)
/* Shares of variance: for a mechanism to explain the cost, and for two things to go together. */
#define LEAST_EXPLAINED 0.05
#define LEAST_SHARED 0.25

struct variables {
	const struct profile *profile;
	struct mechanism mechanisms[MECHANISMS];
	double *costs; /* by schedule */
	double mean_cost;
};

/* Both lists are by schedule. */
static struct correlation correlate(const struct profile *profile, const double *x, const double *y)
{
	struct correlation correlation = { 0 };

	vec_for_each(schedule, &profile->analyzed)
		correlation_add(&correlation, x[*schedule], y[*schedule]);
	return correlation;
}

static bool is_strong(const struct correlation *correlation, double least_share)
{
	return pow(correlation_r(correlation), 2) >= least_share &&
	       correlation_log10_p(correlation) <= HIGHEST_LOG10_P;
}

/* That faster orders take fewer cycles explains nothing. */
static bool measures_time(const char *event)
{
	static const char *const names[] = { "cycles",
					     "cpu-cycles",
					     "ref-cycles",
					     "ref_cycles",
					     "task-clock",
					     "cpu-clock",
					     "PAPI_TOT_CYC",
					     "PAPI_REF_CYC",
					     "UNHALTED_CORE_CYCLES",
					     "UNHALTED_REFERENCE_CYCLES" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (equals(event, names[i]))
			return true;
	return false;
}

static void add_correlated_mechanisms(const struct variables *variables, const double *holds,
				      struct finding *finding, struct buffer *text)
{
	for (size_t i = 0; i < MECHANISMS; i++) {
		const struct mechanism *mechanism = &variables->mechanisms[i];
		struct correlation link = correlate(variables->profile, holds, mechanism->holds);

		if (!is_strong(&link, LEAST_SHARED))
			continue;
		*vec_add(&finding->mechanisms) =
			(struct correlated_mechanism){ mechanism->name, correlation_r(&link) };
		buffer_printf(text, " Such orders %s often %s.",
			      correlation_r(&link) < 0 ? "less" : "more", mechanism->phrase);
	}
}

static void add_correlated_counters(const struct profile *profile, const double *holds,
				    struct finding *finding, struct buffer *text)
{
	vec_for_each(counter, &profile->counters) {
		struct correlation link = correlate(profile, holds, counter->means);
		double change = correlation_slope(&link);

		if (measures_time(counter->name) || !is_strong(&link, LEAST_SHARED))
			continue;
		buffer_printf(text, "%s %.4g %s %s",
			      finding->counters.count ? "," : " A call then has", fabs(change),
			      change < 0 ? "fewer" : "more", counter->name);
		*vec_add(&finding->counters) =
			(struct correlated_counter){ counter->name, change, correlation_r(&link) };
	}
	if (finding->counters.count)
		buffer_printf(text, ".");
}

static struct named_instruction name_instruction(const struct profile *profile, u32 number)
{
	const struct listed_insn *insn = &profile->insns.at[number];

	return (struct named_instruction){ insn->block->index, number - insn->first, insn->text };
}

/* By schedule, whether it decides the cheaper way. The caller frees it. */
static double *list_followers(const struct profile *profile, const struct decision *decision)
{
	double *follows = xcalloc(profile->run->schedules.count, sizeof(double));

	vec_for_each(schedule, &profile->analyzed)
		for (size_t place = profile->insns.at[decision->early].first;
		     place < profile->insns.count; place++) {
			u32 insn = profile_insn_at(profile, *schedule, place);

			follows[*schedule] = insn == decision->early;
			if (insn == decision->early || insn == decision->late)
				break;
		}
	return follows;
}

static struct finding describe_decision(const struct variables *variables,
					const struct decision *decision)
{
	const struct profile *profile = variables->profile;
	double *follows = list_followers(profile, decision);
	struct finding finding = {
		.first = name_instruction(profile, decision->early),
		.second = name_instruction(profile, decision->late),
		.effect = -decision->saving,
		.relative_effect = -decision->saving / variables->mean_cost,
		.r_squared = decision->fitted,
		.held_out_r_squared = decision->held_out,
		.log10_p = decision->log10_p,
		.in_best = follows[profile->analyzed.at[0]] != 0,
	};
	struct buffer text = { 0 };

	buffer_printf(&text,
		      "`%s` (%u) before `%s` (%u) saves %.4g %s a call, %.1f%% of the mean. That "
		      "explains %.0f%% of the variance among the schedules held out.",
		      finding.first.text, finding.first.index, finding.second.text,
		      finding.second.index, decision->saving, profile->run->calibration.unit,
		      -100 * finding.relative_effect, 100 * decision->held_out);
	add_correlated_mechanisms(variables, follows, &finding, &text);
	add_correlated_counters(profile, follows, &finding, &text);
	finding.text = (char *)text.bytes;
	free(follows);
	return finding;
}

static struct mechanism_effect describe_mechanism(const struct variables *variables,
						  const struct mechanism *mechanism)
{
	struct correlation link = correlate(variables->profile, mechanism->holds, variables->costs);
	double effect = correlation_slope(&link), share = pow(correlation_r(&link), 2);
	bool explains = effect > 0 && is_strong(&link, LEAST_EXPLAINED);
	struct buffer text = { 0 };

	if (!link.x.squares)
		buffer_printf(&text, "%s orders %s.", link.x.mean ? "All" : "No",
			      mechanism->phrase);
	else if (explains)
		buffer_printf(
			&text,
			"Orders that %s cost %.1f%% more, which explains %.0f%% of the variance.",
			mechanism->phrase, 100 * effect / (link.y.mean - effect * link.x.mean),
			100 * share);
	else
		buffer_printf(&text, "Orders that %s are not clearly slower.", mechanism->phrase);
	return (struct mechanism_effect){
		mechanism->name, link.x.mean,	    effect, share, correlation_log10_p(&link),
		explains,	 (char *)text.bytes
	};
}

struct findings findings_of(const struct profile *profile)
{
	struct variables variables = { profile, .costs = xcalloc(profile->run->schedules.count,
								 sizeof(double)) };
	struct decisions decisions = decisions_find(profile);
	struct findings findings = { .model = { decisions.fitted_on, decisions.held_out } };

	vec_for_each(schedule, &profile->analyzed) {
		variables.costs[*schedule] = profile_cost(profile, *schedule);
		variables.mean_cost += variables.costs[*schedule] / (double)profile->analyzed.count;
	}
	mechanisms_of(profile, variables.mechanisms);
	for (size_t i = 0; i < decisions.count; i++) {
		vec_push(&findings.decisions, describe_decision(&variables, &decisions.at[i]));
		findings.model.r_squared += decisions.at[i].fitted;
		findings.model.held_out_r_squared += decisions.at[i].held_out;
	}
	for (size_t i = 0; i < MECHANISMS && profile->analyzed.count > 1; i++)
		vec_push(&findings.mechanisms,
			 describe_mechanism(&variables, &variables.mechanisms[i]));
	mechanisms_free(variables.mechanisms);
	free(variables.costs);
	return findings;
}
