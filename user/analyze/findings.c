// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings.h"

#include <math.h>

#include "analyze/decisions.h"
#include "analyze/mechanisms.h"

#define HIGHEST_LOG10_P (-3.3)
/* Shares of variance: for a mechanism to explain the cost, and for two things to go together. */
#define LEAST_EXPLAINED 0.05
#define LEAST_SHARED 0.25

struct inquiry {
	const struct profile *profile;
	struct mechanism mechanisms[MECHANISMS];
	double *costs; /* by schedule */
	double mean_cost;
};

/* Both lists are by schedule. */
static struct correlation correlate(const struct profile *profile, const double *x, const double *y)
{
	struct correlation correlation = { 0 };

	vec_for_each(schedule, &profile->trusted)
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

static json_t *list_companion_mechanisms(const struct inquiry *inquiry, const double *holds,
					 struct buffer *text)
{
	json_t *list = json_array();

	for (size_t i = 0; i < MECHANISMS; i++) {
		const struct mechanism *mechanism = &inquiry->mechanisms[i];
		struct correlation link = correlate(inquiry->profile, holds, mechanism->holds);

		if (!is_strong(&link, LEAST_SHARED))
			continue;
		json_array_append_new(list, json_pack("{sssf}", "name", mechanism->name, "r",
						      correlation_r(&link)));
		buffer_printf(text, " Such orders %s often %s.",
			      correlation_r(&link) < 0 ? "less" : "more", mechanism->phrase);
	}
	return list;
}

static json_t *list_companion_counters(const struct profile *profile, const double *holds,
				       struct buffer *text)
{
	json_t *list = json_array();

	vec_for_each(counter, &profile->counters) {
		struct correlation link = correlate(profile, holds, counter->means);
		double change = correlation_slope(&link);

		if (measures_time(counter->name) || !is_strong(&link, LEAST_SHARED))
			continue;
		buffer_printf(text, "%s %.4g %s %s",
			      json_array_size(list) ? "," : " A call then has", fabs(change),
			      change < 0 ? "fewer" : "more", counter->name);
		json_array_append_new(list, json_pack("{sosfsf}", "name", json_text(counter->name),
						      "change", change, "r", correlation_r(&link)));
	}
	if (json_array_size(list))
		buffer_printf(text, ".");
	return list;
}

static json_t *describe_step(const struct profile *profile, u32 number)
{
	const struct step *step = &profile->steps.at[number];

	return json_pack("{sIsiso}", "block", (json_int_t)json_get_integer(step->block, "index"),
			 "index", number - step->first, "text", json_text(step->text));
}

/* By schedule, whether it decides the cheaper way. The caller frees it. */
static double *list_followers(const struct profile *profile, const struct decision *decision)
{
	double *follows = xcalloc(profile->run->schedules.count, sizeof(double));

	vec_for_each(schedule, &profile->trusted)
		for (size_t place = profile->steps.at[decision->early].first;
		     place < profile->steps.count; place++) {
			u32 step = profile_step_at(profile, *schedule, place);

			follows[*schedule] = step == decision->early;
			if (step == decision->early || step == decision->late)
				break;
		}
	return follows;
}

static json_t *describe_decision(const struct inquiry *inquiry, const struct decision *decision)
{
	const struct profile *profile = inquiry->profile;
	const struct step *early = &profile->steps.at[decision->early],
			  *late = &profile->steps.at[decision->late];
	double *follows = list_followers(profile, decision);
	double relative = decision->saving / inquiry->mean_cost;
	struct buffer text = { 0 };
	json_t *finding = json_pack(
		"{sosososososososb}", "first", describe_step(profile, decision->early), "second",
		describe_step(profile, decision->late), "effect", json_figure(-decision->saving),
		"relative_effect", json_figure(-relative), "r_squared",
		json_figure(decision->fitted), "held_out_r_squared",
		json_figure(decision->held_out), "log10_p", json_figure(decision->log10_p),
		"in_best", follows[profile->trusted.at[0]] != 0);

	buffer_printf(&text,
		      "`%s` (%u) before `%s` (%u) saves %.4g %s a call, %.1f%% of the mean. That "
		      "explains %.0f%% of the variance among the schedules held out.",
		      early->text, decision->early - early->first, late->text,
		      decision->late - late->first, decision->saving,
		      json_get_text(run_record(profile->run, "calibration"), "unit"),
		      100 * relative, 100 * decision->held_out);
	json_object_set_new(finding, "mechanisms",
			    list_companion_mechanisms(inquiry, follows, &text));
	json_object_set_new(finding, "counters", list_companion_counters(profile, follows, &text));
	json_object_set_new(finding, "text", json_text(buffer_text(&text)));
	buffer_free(&text);
	free(follows);
	return finding;
}

static json_t *describe_mechanism(const struct inquiry *inquiry, const struct mechanism *mechanism)
{
	struct correlation link = correlate(inquiry->profile, mechanism->holds, inquiry->costs);
	double effect = correlation_slope(&link), share = pow(correlation_r(&link), 2);
	bool explains = effect > 0 && is_strong(&link, LEAST_EXPLAINED);
	struct buffer text = { 0 };
	json_t *described;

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
	described = json_pack("{sssfsosososbss}", "name", mechanism->name, "share", link.x.mean,
			      "effect", json_figure(effect), "r_squared", json_figure(share),
			      "log10_p", json_figure(correlation_log10_p(&link)), "explains",
			      explains, "text", buffer_text(&text));
	buffer_free(&text);
	return described;
}

json_t *findings_of(const struct profile *profile)
{
	struct inquiry inquiry = { profile, .costs = xcalloc(profile->run->schedules.count,
							     sizeof(double)) };
	struct decisions decisions = decisions_find(profile);
	json_t *findings = json_array(), *mechanisms = json_array();
	double fitted = 0, held_out = 0;

	vec_for_each(schedule, &profile->trusted) {
		inquiry.costs[*schedule] = profile_cost(profile, *schedule);
		inquiry.mean_cost += inquiry.costs[*schedule] / (double)profile->trusted.count;
	}
	mechanisms_of(profile, inquiry.mechanisms);
	for (size_t i = 0; i < decisions.count; i++) {
		json_array_append_new(findings, describe_decision(&inquiry, &decisions.at[i]));
		fitted += decisions.at[i].fitted;
		held_out += decisions.at[i].held_out;
	}
	for (size_t i = 0; i < MECHANISMS && profile->trusted.count > 1; i++)
		json_array_append_new(mechanisms,
				      describe_mechanism(&inquiry, &inquiry.mechanisms[i]));
	mechanisms_free(inquiry.mechanisms);
	free(inquiry.costs);
	return json_pack("{soso s{sIsIsoso}}", "findings", findings, "mechanisms", mechanisms,
			 "model", "fitted_on", (json_int_t)decisions.fitted_on, "held_out",
			 (json_int_t)decisions.held_out, "r_squared", json_figure(fitted),
			 "held_out_r_squared", json_figure(held_out));
}
