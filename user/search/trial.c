// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/trial.h"

#include <math.h>

#include "base/process.h"
#include "exec/slot.h"
#include "opt/polish.h"
#include "search/paired.h"
#include "target/target.h"
#include "verify/check.h"

#define PLACEMENT_MOVE_SHARE 0.01
/* One instruction more or less is lost in a sample's noise, so the static guess has a say. */
#define WORK_SAY 0.4
/* Any change may move all later registers, so neighbours differ more than two orders do. */
#define ROUGHNESS 3.0
/* A change that adds more than about this many instructions is seldom worth measuring. */
#define USUAL_EXTRA_WORK 2.0
/* In instructions. With much more, long blocks come out of a polish longer than they went in. */
#define POLISH_FIRST_TOLERANCE 0.12
#define POLISH_LAST_TOLERANCE 0.015
#define DESCENT_PATIENCE 1500
#define CLOCK_INTERVAL 16
#define PROOF_SECONDS 2.0
#define OFFER_SHARE 0.001
#define FEWEST_OFFER_REPEATS 3
#define MOST_OFFER_REPEATS 100

struct search {
	struct problem problem;
	struct workshop *workshop;
	const struct variant *variant;
	const struct trial_search *options;
	struct mutator mutator;
	struct trial *best;
	u32 hottest;
	double started, instruction_work;
};

/* Takes over a lowered candidate. */
static struct trial *assemble(const struct workshop *workshop, const struct variant *variant,
			      struct candidate *candidate, u32 placement)
{
	struct space *space = workshop->study->space;
	struct trial *trial = xcalloc(1, sizeof(*trial));

	*trial = (struct trial){ candidate,
				 { space->input, .hot_block = space->hot_block, placement },
				 polish_work(candidate, variant->work_weights) };
	lowering_assemble(candidate, workshop->pads, &trial->version.code);
	if (trial->version.code.bytes.size + CACHE_LINE <= slot_size_for(space->input))
		return trial;
	trial_free(trial);
	return NULL;
}

struct trial *trial_make(const struct workshop *workshop, const struct variant *variant,
			 struct candidate *candidate, u32 placement)
{
	if (lowering_run(workshop->lowering, candidate))
		return assemble(workshop, variant, candidate, placement);
	candidate_free(candidate);
	return NULL;
}

struct trial *trial_copy(const struct trial *trial)
{
	struct trial *copy = xmemdup(trial, sizeof(*trial));

	copy->candidate = candidate_copy(trial->candidate);
	code_copy(&copy->version.code, &trial->version.code);
	return copy;
}

void trial_free(struct trial *trial)
{
	if (!trial)
		return;
	candidate_free(trial->candidate);
	code_free(&trial->version.code);
	free(trial);
}

static bool is_proved_by(const struct workshop *workshop, const struct trial *trial,
			 double deadline, struct buffer *why)
{
	const struct space *space = workshop->study->space;
	struct object *object = version_to_object(&trial->version);
	bool passes = check_passes_with(space->input, object, space->rules.strict_memory,
					workshop->lemmas, deadline, why);

	object_free(object);
	return passes;
}

bool trial_is_proved(const struct workshop *workshop, const struct trial *trial, struct buffer *why)
{
	return is_proved_by(workshop, trial, 0, why);
}

bool trial_is_soon_proved(const struct workshop *workshop, const struct trial *trial)
{
	struct buffer why = { 0 };
	bool is = is_proved_by(workshop, trial, seconds_now() + PROOF_SECONDS, &why);

	buffer_free(&why);
	return is;
}

u32 variant_hottest_region(const struct variant *variant)
{
	u32 hottest = 0;

	for (u32 i = 0; i < variant->graph->regions.count; i++)
		hottest = variant->shares[i] > variant->shares[hottest] ? i : hottest;
	return hottest;
}

static double work_of_an_instruction(const struct variant *variant)
{
	return WORK_INSTRUCTION * variant->work_weights[variant_hottest_region(variant)];
}

static struct candidate *mutant_within(const struct workshop *workshop,
				       const struct variant *variant,
				       const struct candidate *parent, double tolerance)
{
	struct mutator mutator = { &workshop->study->random, variant->shares, workshop->orders };

	return polish_mutant(&mutator, workshop->lowering, parent, variant->work_weights,
			     tolerance);
}

/* Takes over the candidate. */
static void replace(const struct workshop *workshop, const struct variant *variant,
		    struct trial **trial, struct candidate *candidate)
{
	struct trial *made = assemble(workshop, variant, candidate, (*trial)->version.placement);

	if (made)
		SWAP(made, *trial);
	trial_free(made);
}

void trial_polish(const struct workshop *workshop, const struct variant *variant,
		  struct trial **trial, double deadline)
{
	struct candidate *current = candidate_copy((*trial)->candidate);
	double started = seconds_now(), now, unit = work_of_an_instruction(variant);

	while ((now = seconds_now()) < deadline && !stop_requested()) {
		double tolerance = unit * POLISH_FIRST_TOLERANCE *
				   pow(POLISH_LAST_TOLERANCE / POLISH_FIRST_TOLERANCE,
				       (now - started) / (deadline - started));

		for (int i = 0; i < CLOCK_INTERVAL; i++) {
			struct candidate *mutant =
				mutant_within(workshop, variant, current, tolerance);

			if (mutant)
				SWAP(mutant, current);
			candidate_free(mutant);
		}
	}
	replace(workshop, variant, trial, current);
}

void trial_descend(const struct workshop *workshop, const struct variant *variant,
		   struct trial **trial, double deadline)
{
	struct candidate *current = candidate_copy((*trial)->candidate);

	for (int idle = 0;
	     idle < DESCENT_PATIENCE && (idle % CLOCK_INTERVAL || seconds_now() < deadline);
	     idle++) {
		struct candidate *mutant = mutant_within(workshop, variant, current, 0);

		if (mutant && polish_work(mutant, variant->work_weights) <
				      polish_work(current, variant->work_weights)) {
			SWAP(mutant, current);
			idle = -1;
		}
		candidate_free(mutant);
	}
	replace(workshop, variant, trial, current);
}

static struct search *search_of(struct problem *problem)
{
	return (struct search *)problem;
}

static void *copy(struct problem *problem, const void *trial)
{
	return trial_copy(trial);
}

static void release(struct problem *problem, void *trial)
{
	trial_free(trial);
}

static void *mutate(struct problem *problem, const void *from)
{
	const struct search *search = search_of(problem);
	const struct placements *baseline = &search->workshop->study->baseline;
	const struct trial *parent = from;
	struct candidate *mutant;
	struct trial *trial;

	if (random_fraction(problem->random) < PLACEMENT_MOVE_SHARE) {
		trial = trial_copy(parent);
		trial->version.placement =
			baseline->at[random_below(problem->random, baseline->count)].placement;
		return trial;
	}
	mutant = mutant_within(search->workshop, search->variant, parent->candidate,
			       USUAL_EXTRA_WORK * search->instruction_work);
	if (mutant && !candidates_have_same_code(mutant, parent->candidate))
		return assemble(search->workshop, search->variant, mutant,
				parent->version.placement);
	candidate_free(mutant);
	return NULL;
}

static void *finish(struct problem *problem, struct candidate *candidate,
		    const struct trial *parent)
{
	return trial_make(search_of(problem)->workshop, search_of(problem)->variant, candidate,
			  parent->version.placement);
}

static void *cross(struct problem *problem, const void *mother, const void *father)
{
	struct candidate *child = candidate_copy(((const struct trial *)mother)->candidate);

	mutate_towards(&search_of(problem)->mutator, child,
		       ((const struct trial *)father)->candidate);
	return finish(problem, child, mother);
}

static void *draw(struct problem *problem, const void *near)
{
	const struct search *search = search_of(problem);
	struct candidate *drawn = candidate_copy(((const struct trial *)near)->candidate);

	for (size_t i = mutation_draw_scale(&search->mutator, problem->decisions + 1); i; i--)
		mutate_candidate(&search->mutator, drawn);
	return finish(problem, drawn, near);
}

static void *decide(struct problem *problem, const void *base, size_t depth, size_t choice)
{
	const struct search *search = search_of(problem);
	struct candidate *decided = candidate_copy(((const struct trial *)base)->candidate);

	if (search->workshop->orders && mutate_decision(decided, search->hottest, depth, choice))
		return finish(problem, decided, base);
	candidate_free(decided);
	return mutate(problem, base);
}

static int measure(struct search *search, const struct trial *reference,
		   struct trial *const *trials, size_t count, u32 repeats, double *ratios)
{
	const struct study *study = search->workshop->study;
	const struct version *versions[COMPARED_MAX] = { 0 };
	struct failure failure;
	int err;

	for (size_t i = 0; i < count; i++)
		versions[i] = &trials[i]->version;
	err = paired_compare(study->sampler, &reference->version, versions, count, repeats, ratios,
			     &failure);
	return study_report_failure(study, err, &failure, "a candidate",
				    failure.index < count ? versions[failure.index]
							  : &reference->version);
}

static int compare(struct problem *problem, const void *reference, void *const *candidates,
		   size_t count, u32 repeats, double *ratios)
{
	struct search *search = search_of(problem);
	int err = measure(search, reference, (struct trial *const *)candidates, count, repeats,
			  ratios);

	for (size_t i = 0; i < count; i++) {
		search->workshop->measured += isfinite(ratios[i]) && (count > 1 || repeats == 1);
		ratios[i] += WORK_SAY * (((const struct trial *)candidates[i])->work -
					 ((const struct trial *)reference)->work);
	}
	return err;
}

static int offer(struct problem *problem, const void *offered, double *ratio)
{
	struct search *search = search_of(problem);
	struct trial *trial = trial_copy(offered);
	u32 repeats =
		sampler_affordable(search->workshop->study->sampler, 2,
				   OFFER_SHARE * (search->options->deadline - search->started));
	int err = measure(search, search->best, &trial, 1,
			  CLAMP(repeats, FEWEST_OFFER_REPEATS, MOST_OFFER_REPEATS), ratio);

	if (!err && *ratio < 1) {
		SWAP(trial, search->best);
		err = search->options->improved(search->options->context, search->best);
	}
	trial_free(trial);
	return err;
}

static const void *best(struct problem *problem)
{
	return search_of(problem)->best;
}

static double progress(struct problem *problem)
{
	const struct search *search = search_of(problem);

	return strategy_time_used(search->started, search->options->deadline);
}

int trial_improve(struct workshop *workshop, const struct variant *variant, struct trial **trial,
		  const struct trial_search *options)
{
	static const struct problem_ops ops = { copy,	release, mutate, cross, draw,
						decide, compare, offer,	 best,	progress };
	struct random *random = &workshop->study->random;
	u32 hottest = variant_hottest_region(variant);
	struct search search = { { &ops, random, variant->graph->regions.at[hottest].nodes.count,
				   options->from, options->until, .roughness = ROUGHNESS },
				 workshop,
				 variant,
				 options,
				 { random, variant->shares, workshop->orders },
				 *trial,
				 hottest,
				 seconds_now(),
				 work_of_an_instruction(variant) };
	int err = options->strategy->run(&search.problem);

	*trial = search.best;
	return err;
}
