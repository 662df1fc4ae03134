// SPDX-License-Identifier: GPL-2.0-or-later
/* It starts with all rules, and leaves out one at a time, which may let another take its places. */
#include "search/rule_choice.h"

#include <math.h>

#include "base/process.h"
#include "search/paired.h"

/* Of the time that the whole search has. Only where there are rules does it take more than the
 * first. */
#define FINDING_SHARE 0.05
#define PROVING_SHARE 0.2
#define CHOOSING_SHARE 0.03
#define MOST_TRIES 16
/* A rule is cheaper on paper, so it stays unless it is clearly slower. */
#define CLEAR_GAIN 0.005
/* The first candidate's registers suit the source's instructions, so rewrites start behind. */
#define HOPELESS_RATIO 1.05

struct chooser {
	struct variants *variants;
	const struct workshop *workshop;
	struct rule_set banned, tried;
	struct trial *best;
	double deadline, comparison_seconds;
};

struct rule_set rules_of(const struct rewrites *rewrites)
{
	struct rule_set rules = { 0 };

	vec_for_each(rewrite, rewrites)
		if (!rule_set_has(&rules, (*rewrite)->rule))
			vec_push(&rules, (*rewrite)->rule);
	return rules;
}

struct trial *rules_first_trial(struct variants *variants, const struct workshop *workshop,
				const struct rewrites *rewrites)
{
	const struct variant *variant = variants_rewrite(variants, workshop, rewrites);

	return trial_make(workshop, variant, candidate_create(variant->graph),
			  study_baseline(workshop->study)->placement);
}

static struct trial *trial_without_banned(const struct chooser *chooser)
{
	struct rewrites rewrites = { 0 };
	struct trial *trial;

	synthesis_select(chooser->variants->synthesis, &chooser->banned, &rewrites);
	trial = rules_first_trial(chooser->variants, chooser->workshop, &rewrites);
	vec_free(&rewrites);
	return trial;
}

static const struct rewrites *rewrites_in(const struct chooser *chooser, const struct trial *trial)
{
	return &variants_find(chooser->variants, trial)->rewrites;
}

/* Of the first's cost to the second's; 1 if it cannot be told. */
static int compare(const struct chooser *chooser, const struct trial *trial,
		   const struct trial *reference, double *ratio)
{
	int err = paired_decide(chooser->workshop->study, &reference->version,
				&(const struct version *){ &trial->version }, 1,
				chooser->comparison_seconds, ratio);

	if (err || !isfinite(*ratio))
		*ratio = 1;
	return err;
}

static const struct rule *next_to_try(const struct chooser *chooser)
{
	vec_for_each(rewrite, rewrites_in(chooser, chooser->best))
		if (!rule_set_has(&chooser->tried, (*rewrite)->rule))
			return (*rewrite)->rule;
	return NULL;
}

static int try_without(struct chooser *chooser, const struct rule *rule)
{
	struct trial *trial;
	double ratio = 1;
	int err = 0;

	vec_push(&chooser->tried, rule);
	vec_push(&chooser->banned, rule);
	trial = trial_without_banned(chooser);
	/* Whether to have any at all is for the search to say. */
	if (trial && rewrites_in(chooser, trial)->count)
		err = compare(chooser, trial, chooser->best, &ratio);
	if (ratio < 1 - CLEAR_GAIN)
		SWAP(trial, chooser->best);
	else
		chooser->banned.count--;
	trial_free(trial);
	return err;
}

/* Where the checker cannot follow all rules at once, it takes those that it can, the best first. */
static void keep_provable(struct chooser *chooser)
{
	const struct rewrites *all = rewrites_in(chooser, chooser->best);
	struct rule_set rules = rules_of(all);
	struct rewrites kept = { 0 };

	trial_free(chooser->best);
	chooser->best = NULL;
	for (size_t i = 0; i < rules.count && (!i || time_remains(chooser->deadline)); i++) {
		size_t before = kept.count;
		struct trial *trial;

		vec_for_each(rewrite, all)
			if ((*rewrite)->rule == rules.at[i])
				vec_push(&kept, *rewrite);
		trial = rules_first_trial(chooser->variants, chooser->workshop, &kept);
		if (trial && trial_is_soon_proved(chooser->workshop, trial))
			SWAP(trial, chooser->best);
		else
			kept.count = before;
		trial_free(trial);
	}
	vec_free(&kept);
	vec_free(&rules);
}

static int choose(struct chooser *chooser, const struct variant **chosen)
{
	struct trial *plain =
		rules_first_trial(chooser->variants, chooser->workshop, &(struct rewrites){ 0 });
	const struct rule *rule;
	double ratio = 1;
	int err = 0;

	while (!err && time_remains(chooser->deadline) && chooser->tried.count < MOST_TRIES &&
	       (rule = next_to_try(chooser)))
		err = try_without(chooser, rule);
	if (!err && plain)
		err = compare(chooser, chooser->best, plain, &ratio);
	if (!err && ratio < HOPELESS_RATIO &&
	    !trial_is_soon_proved(chooser->workshop, chooser->best))
		keep_provable(chooser);
	*chosen = ratio < HOPELESS_RATIO && chooser->best
			  ? variants_find(chooser->variants, chooser->best)
			  : NULL;
	trial_free(plain);
	return err;
}

int rules_choose(struct variants *variants, const struct workshop *workshop, double seconds,
		 const struct variant **chosen)
{
	bool has_news = synthesis_run(variants->synthesis, FINDING_SHARE * seconds,
				      PROVING_SHARE * seconds);
	struct chooser chooser = { variants, workshop,
				   .deadline = seconds_now() + CHOOSING_SHARE * seconds,
				   CHOOSING_SHARE * seconds / MOST_TRIES };
	int err = 0;

	if (has_news && !stop_requested())
		chooser.best = trial_without_banned(&chooser);
	if (chooser.best && rewrites_in(&chooser, chooser.best)->count)
		err = choose(&chooser, chosen);
	trial_free(chooser.best);
	vec_free(&chooser.banned);
	vec_free(&chooser.tried);
	return err;
}
