// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/attribution.h"

#include <math.h>

#include "base/process.h"
#include "search/paired.h"
#include "search/rule_choice.h"
#include "search/rule_report.h"

#define RULE_PIPELINE "pipeline"
#define MOST_TIMED_RULES 8

static bool is_of_rule(const struct node *node, const struct form *form, const char *rule)
{
	const char *name = form->rule ?: node->operation.fusion;

	return name && (!rule || equals(name, rule));
}

static struct rule_record count_rule(const struct candidate *candidate, const char *rule)
{
	struct rule_record record = { rule };

	if (equals(rule, RULE_DROP_TEST))
		record.matched = record.applied = candidate->graph->tests_dropped;
	for (size_t i = 0; i < candidate->graph->regions.count; i++) {
		const struct region *region = &candidate->graph->regions.at[i];

		for (size_t j = 0; j < region->nodes.count; j++) {
			const struct node *node = &region->nodes.at[j];
			bool matches = false;

			vec_for_each(form, &node->forms)
				matches |= is_of_rule(node, *form, rule);
			record.matched += matches;
			if (!is_of_rule(node, node->forms.at[candidate->plans[i]->forms[j]], rule))
				continue;
			record.applied++;
			if (node->operation.source)
				vec_push(&record.origins, node->operation.source->origin);
		}
	}
	return record;
}

/* Each node that the rule has changed gets its last form that is not of the rule. NULL is any rule.
 */
static struct candidate *without_rule(const struct candidate *winner, const char *rule)
{
	struct candidate *candidate = candidate_copy(winner);

	for (size_t i = 0; i < winner->graph->regions.count; i++) {
		const struct region *region = &winner->graph->regions.at[i];

		for (size_t j = 0; j < region->nodes.count; j++) {
			const struct node *node = &region->nodes.at[j];
			struct node_choice *choice;

			if (!is_of_rule(node, node->forms.at[winner->plans[i]->forms[j]], rule))
				continue;
			choice = &candidate_edit(candidate, i)->nodes[j];
			choice->wishes &= ~WISH_OWN_CARRIER;
			for (u8 form = node->forms.count; form; form--)
				choice->form = is_of_rule(node, node->forms.at[form - 1], rule)
						       ? choice->form
						       : form;
		}
	}
	return candidate;
}

/* The gain of the winner over another trial, which it frees. 0 if there is none. */
static int gain_over(const struct study *study, const struct trial *winner, struct trial *other,
		     double seconds, double *gain)
{
	struct failure failure;
	double ratio = 1;
	int err = 0;

	if (other && !stop_requested() &&
	    !versions_have_same_code(&winner->version, &other->version) &&
	    sampler_sample_seconds(study->sampler) < seconds) {
		err = paired_compare(study->sampler, &other->version,
				     &(const struct version *){ &winner->version }, 1,
				     sampler_affordable(study->sampler, 2, seconds), &ratio,
				     &failure);
		err = study_report_failure(study, err, &failure, "a candidate", &other->version);
	}
	*gain = isfinite(ratio) ? 1 - ratio : 0;
	trial_free(other);
	return err;
}

static int gain_of_rule(struct graph_search *search, const struct trial *winner, const char *rule,
			double seconds, double *gain)
{
	return gain_over(search->workshop.study, winner,
			 trial_make(&search->workshop, variants_find(&search->variants, winner),
				    without_rule(winner->candidate, rule),
				    winner->version.placement),
			 seconds, gain);
}

/* Both sides are first candidates, so that neither has had more of the search. */
static int gain_of_rewrites(struct graph_search *search, const struct rewrites *all,
			    const struct rule *rule, double seconds, double *gain)
{
	struct trial *with = rules_first_trial(&search->variants, &search->workshop, all);
	struct rewrites rest = { 0 };
	int err = 0;

	vec_for_each(rewrite, all)
		if (rule && (*rewrite)->rule != rule)
			vec_push(&rest, *rewrite);
	if (with)
		err = gain_over(search->workshop.study, with,
				rules_first_trial(&search->variants, &search->workshop, &rest),
				seconds, gain);
	trial_free(with);
	vec_free(&rest);
	return err;
}

static int report_synthesis(struct graph_search *search, const struct trial *winner, double seconds,
			    struct verdict_record *verdict)
{
	const struct rewrites *rewrites =
		winner ? &variants_find(&search->variants, winner)->rewrites
		       : &search->variants.all.at[0]->rewrites;
	struct rule_set rules = rules_of(rewrites);
	double *gain = &verdict->contributions.synthesis;
	int err = 0;

	verdict->has_synthesis = search->options.synthesises || rules.count;
	rule_report_counts(search->variants.synthesis, &verdict->synthesis);
	if (rules.count && search->unrewritten)
		err = gain_over(search->workshop.study, winner, trial_copy(search->unrewritten),
				seconds, gain);
	else if (rules.count)
		err = gain_of_rewrites(search, rewrites, NULL, seconds, gain);
	vec_for_each(rule, &rules) {
		struct synthesised_rule *record = vec_add(&verdict->synthesis.rules);

		rule_report_describe(search->variants.all.at[0]->graph, rewrites, *rule, record);
		record->gain = rules.count == 1 ? *gain : NAN;
		if (!err && rules.count > 1 && rule < rules.at + MOST_TIMED_RULES)
			err = gain_of_rewrites(search, rewrites, *rule, seconds / MOST_TIMED_RULES,
					       &record->gain);
	}
	vec_free(&rules);
	return err;
}

static bool has_tried_pipelining(const struct variants *variants)
{
	vec_for_each(variant, &variants->all)
		if ((*variant)->pipelined_region)
			return true;
	return false;
}

static struct rule_record count_moves(const struct graph_search *search,
				      const struct variant *variant, enum reshape_kind kind)
{
	const struct shape_choice *choice = &search->shapes[!!variant->rewrites.count];
	struct rule_record record = { reshape_name(kind), choice->applicable[kind] };

	for (; variant->parent; variant = variant->parent) {
		if (variant->move.kind != kind)
			continue;
		record.applied++;
		record.gain = 1 - (1 - record.gain) * (1 - shapes_gain_of(choice, variant));
		vec_push(&record.origins,
			 variant->parent->graph->regions.at[variant->move.region].origin);
	}
	record.matched = MAX(record.matched, record.applied);
	return record;
}

static int report_shape(struct graph_search *search, const struct trial *winner, double seconds,
			struct verdict_record *verdict)
{
	const struct variant *variant =
		winner ? variants_find(&search->variants, winner) : search->variants.all.at[0];

	for (enum reshape_kind kind = 0; kind < RESHAPE_KIND_COUNT; kind++)
		if (search->options.loops || search->options.branches || variant->parent)
			vec_push(&verdict->rules, count_moves(search, variant, kind));
	if (!variant->parent || !search->unshaped)
		return 0;
	return gain_over(search->workshop.study, winner, trial_copy(search->unshaped), seconds,
			 &verdict->contributions.shape);
}

int attribution_report(struct graph_search *search, const struct version *version, double seconds,
		       struct verdict_record *verdict)
{
	struct trial *winner = recipe_follow(&search->variants, &search->workshop, &version->recipe,
					     version->placement);
	const struct variant *own = search->variants.all.at[0];
	struct trial *counted =
		winner ?: trial_make(&search->workshop, own, candidate_create(own->graph), 0);
	bool is_pipelined = winner && variants_find(&search->variants, winner)->pipelined_region;
	struct contributions *parts = &verdict->contributions;
	int err = winner ? gain_of_rule(search, winner, NULL, seconds / 4, &parts->peephole) : 0;

	for (const char *const *rule = rule_names; *rule; rule++) {
		struct rule_record *record = vec_add(&verdict->rules);

		*record = count_rule(counted->candidate, *rule);
		record->applied *= !!winner;
		record->origins.count *= !!winner;
		if (!err && record->applied)
			err = gain_of_rule(search, winner, *rule, seconds / 8, &record->gain);
	}
	if (!err && is_pipelined && search->unpipelined)
		err = gain_over(search->workshop.study, winner, trial_copy(search->unpipelined),
				seconds / 4, &parts->pipeline);
	*vec_add(&verdict->rules) =
		(struct rule_record){ RULE_PIPELINE, has_tried_pipelining(&search->variants),
				      is_pipelined, parts->pipeline };
	err = err ?: report_synthesis(search, winner, seconds / 4, verdict);
	err = err ?: report_shape(search, winner, seconds / 4, verdict);
	parts->order = 1 - (1 - verdict->gain) / (1 - parts->peephole) / (1 - parts->pipeline) /
				   (1 - parts->synthesis) / (1 - parts->shape);
	verdict->has_rules = true;
	trial_free(counted);
	return err;
}
