// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/graph_search.h"

#include <math.h>

#include "base/process.h"
#include "search/paired.h"
#include "search/rule_choice.h"

#define MOST_STARTS 16
#define SHAPES_ADDED 4
#define SAMPLES_PER_START 20000
/* Shares of the search's time. */
#define POLISH_SHARE 0.04
#define LAST_ROUND_SHARE 0.4
#define RANKING_SHARE 0.004
#define CHALLENGE_INTERVAL 0.02

struct start {
	const struct variant *variant;
	struct trial *trial;
	double ratio;
};

struct field {
	struct start at[MOST_STARTS];
	size_t count;
	double started, span;
};

static struct version version_of(const struct graph_search *search, const struct trial *trial)
{
	struct version version = version_copy(&trial->version);

	recipe_write(variants_find(&search->variants, trial), trial, &version.recipe);
	return version;
}

/* What cannot be proved is never the incumbent, so a run does not end with nothing to ship. */
static int challenge(struct graph_search *search, const struct trial *trial)
{
	struct incumbent *incumbent = search->incumbent;
	struct buffer why = { 0 };
	double ratio;
	int err = 0;

	incumbent->measured += search->workshop.measured;
	search->workshop.measured = 0;
	if (trial_is_proved(&search->workshop, trial, &why)) {
		err = incumbent_challenge_version(incumbent, version_of(search, trial), &ratio);
	} else if (!search->has_warned) {
		notice("a candidate is left out, as it cannot be proved: %s. This is ordo's fault; please report it",
		       buffer_text(&why));
		search->has_warned = true;
	}
	buffer_free(&why);
	return err;
}

struct turn {
	struct graph_search *search;
	double interval;
};

static int note_improvement(void *context, const struct trial *trial)
{
	struct turn *turn = context;
	double now = seconds_now();
	int err;

	if (now < turn->search->next_challenge)
		return 0;
	err = challenge(turn->search, trial);
	turn->search->next_challenge =
		now + fmax(turn->interval, (seconds_now() - now) / CHALLENGE_INTERVAL / 2);
	return err;
}

/* Or the variant itself, if its hottest region cannot be. */
static const struct variant *draw_pipelined(struct graph_search *search, const struct variant *own)
{
	u32 region = variant_hottest_region(own);
	const struct variant *pipelined =
		variants_get(&search->variants, &search->workshop, own, region,
			     random_below(&search->workshop.study->random,
					  own->graph->regions.at[region].nodes.count));

	return pipelined ? pipelined : own;
}

/*
 * Synthesised rules have won a first measurement, so only one start in four goes without. A new
 * shape has too, and takes the places of the polished orders.
 */
static const struct variant *base_for(const struct graph_search *search, size_t number)
{
	bool has_rules = search->rewritten && number % 4 != (number / 4 + 1) % 4;
	const struct variant *base = has_rules ? search->rewritten : search->variants.all.at[0];
	const struct trial *shaped = search->shapes[has_rules].best;

	return shaped && (number % 4 == 1 || number % 4 == 2)
		       ? variants_find(&search->variants, shaped)
		       : base;
}

/* In turn: the source's order, that order polished, a list schedule, and a pipelined loop. */
static void add_start(struct graph_search *search, struct field *field, size_t number,
		      double polish_seconds)
{
	const struct workshop *workshop = &search->workshop;
	bool pipelines =
		search->options.pipelines &&
		number % 4 ==
			(search->options.orders || search->options.uses_rules ? 3 : number % 4);
	const struct variant *base = base_for(search, number);
	const struct variant *variant = pipelines ? draw_pipelined(search, base) : base;
	struct candidate *candidate = candidate_create(variant->graph);
	struct trial *trial;

	if (workshop->orders && number % 4 == 2)
		mutate_to_list_schedule(&(struct mutator){ &workshop->study->random }, candidate,
					variant_hottest_region(variant));
	trial = trial_make(workshop, variant, candidate,
			   study_baseline(workshop->study)->placement);
	if (!trial)
		return;
	if (number % 4)
		trial_polish(workshop, variant, &trial, seconds_now() + polish_seconds);
	field->at[field->count++] = (struct start){ variant, trial };
}

static void add_trial(struct graph_search *search, struct field *field, const struct trial *trial)
{
	field->at[field->count++] =
		(struct start){ variants_find(&search->variants, trial), trial_copy(trial) };
}

static void add_shape(struct graph_search *search, struct field *field, const struct trial *trial)
{
	if (trial && variants_find(&search->variants, trial)->parent &&
	    (!search->resumed || trial->candidate->graph != search->resumed->candidate->graph))
		add_trial(search, field, trial);
}

static void open_field(struct graph_search *search, struct field *field)
{
	double samples = field->span / sampler_sample_seconds(search->workshop.study->sampler);
	size_t wanted =
		(size_t)CLAMP(samples / SAMPLES_PER_START, search->options.pipelines ? 4 : 2,
			      MOST_STARTS - SHAPES_ADDED);

	if (search->resumed)
		add_trial(search, field, search->resumed);
	/* The first start has the newest rules, which the resumed one may lack. */
	if (field->count && search->rewritten && !stop_requested() &&
	    !rewrites_are_same(&field->at->variant->rewrites, &search->rewritten->rewrites))
		add_start(search, field, 0, 0);
	for (size_t i = field->count; i < wanted && (!field->count || !stop_requested()); i++)
		add_start(search, field, i, POLISH_SHARE * field->span / (double)wanted);
	for (size_t i = 0; i < ARRAY_SIZE(search->shapes); i++) {
		add_shape(search, field, search->shapes[i].best);
		add_shape(search, field, search->shapes[i].runner_up);
	}
}

static int by_ratio(const void *a, const void *b)
{
	return COMPARE(((const struct start *)a)->ratio, ((const struct start *)b)->ratio);
}

static int rank_field(struct graph_search *search, struct field *field)
{
	const struct study *study = search->workshop.study;
	const struct version *versions[MOST_STARTS] = { 0 };
	double ratios[MOST_STARTS];
	struct failure failure;
	int err;

	for (size_t i = 0; i < field->count; i++)
		versions[i] = &field->at[i].trial->version;
	err = paired_compare(
		study->sampler, study_baseline(study), versions, field->count,
		sampler_affordable(study->sampler, field->count, RANKING_SHARE * field->span),
		ratios, &failure);
	for (size_t i = 0; i < field->count; i++)
		field->at[i].ratio = ratios[i];
	err = study_report_failure(study, err, &failure, "a candidate",
				   failure.index < field->count ? versions[failure.index] : NULL);
	qsort(field->at, field->count, sizeof(*field->at), by_ratio);
	return err;
}

static bool is_unpipelined(const struct variant *variant)
{
	return !variant->pipelined_region;
}

static bool is_unrewritten(const struct variant *variant)
{
	return !variant->rewrites.count;
}

static bool is_unshaped(const struct variant *variant)
{
	return !variant->parent;
}

static void keep_best(const struct field *field, bool (*is_of_kind)(const struct variant *variant),
		      struct trial **best)
{
	for (size_t i = 0; i < field->count; i++) {
		if (!is_of_kind(field->at[i].variant))
			continue;
		trial_free(*best);
		*best = trial_copy(field->at[i].trial);
		return;
	}
}

static int run_round(struct graph_search *search, struct field *field, double end)
{
	struct turn turn = { search, CHALLENGE_INTERVAL * field->span };
	struct trial_search options = { search->options.strategy,
					.from = (seconds_now() - field->started) / field->span,
					(end - field->started) / field->span, note_improvement,
					&turn };
	int err = 0;

	for (size_t i = 0; i < field->count && !err; i++) {
		double now = seconds_now();

		options.deadline = now + (end - now) / (double)(field->count - i);
		err = trial_improve(&search->workshop, field->at[i].variant, &field->at[i].trial,
				    &options);
	}
	if (!err && field->count > 1)
		err = rank_field(search, field);
	keep_best(field, is_unpipelined, &search->unpipelined);
	keep_best(field, is_unrewritten, &search->unrewritten);
	keep_best(field, is_unshaped, &search->unshaped);
	return err ?: challenge(search, field->at[0].trial);
}

static int choose_graphs(struct graph_search *search, double deadline)
{
	int err = search->options.synthesises
			  ? rules_choose(&search->variants, &search->workshop,
					 deadline - seconds_now(), &search->rewritten)
			  : 0;
	const struct variant *bases[] = { search->variants.all.at[0], search->rewritten };
	double seconds = (deadline - seconds_now()) / (search->rewritten ? 2 : 1);

	for (size_t i = 0; i < ARRAY_SIZE(bases) && bases[i] && !err; i++)
		err = shapes_choose(&search->shapes[i], &search->variants, &search->workshop,
				    bases[i], seconds);
	return err;
}

int graph_search_run(struct graph_search *search, double deadline)
{
	int err = choose_graphs(search, deadline);
	struct field field = { .started = seconds_now() };
	double last_round;

	if (err)
		return err;
	field.span = deadline - field.started;
	last_round = deadline - LAST_ROUND_SHARE * field.span;
	open_field(search, &field);
	while (field.count && !err) {
		double now = seconds_now(), rounds = ceil(log2((double)field.count));
		size_t kept = field.count > 1 && !stop_requested() ? (field.count + 1) / 2 : 0;

		err = run_round(search, &field,
				rounds ? now + (last_round - now) / rounds : deadline);
		while (field.count > (err ? 0 : kept))
			trial_free(field.at[--field.count].trial);
	}
	return err;
}

static void resume(struct graph_search *search, const struct buffer *recipe, u32 placement)
{
	struct buffer why = { 0 };

	search->resumed = recipe_follow(&search->variants, &search->workshop, recipe, placement);
	if (search->resumed && trial_is_proved(&search->workshop, search->resumed, &why)) {
		version_free(&search->incumbent->version);
		search->incumbent->version = version_of(search, search->resumed);
	} else {
		notice("the stored search cannot be followed, so it starts again; a confirmed winner stays");
		trial_free(search->resumed);
		search->resumed = NULL;
	}
	buffer_free(&why);
}

bool graph_search_begin(struct graph_search *search, struct incumbent *incumbent,
			const struct graph_search_options *options, const struct buffer *recipe,
			u32 placement, struct buffer *refusal)
{
	struct study *study = incumbent->study;
	struct graph_options lifting = { options->features, options->uses_rules,
					 study->space->rules.strict_memory };
	bool has_recipe = recipe_read_options(recipe, &lifting);
	struct trial *first;
	const char *why;

	*search = (struct graph_search){ incumbent,
					 *options,
					 { study, lowering_create(), options->orders, options->pads,
					   .lemmas = lemmas_create() },
					 .shapes = { { options->loops, options->branches },
						     { options->loops, options->branches } } };
	why = variants_init(&search->variants, &search->workshop, lifting, options->shares);
	first = why ? NULL
		    : trial_make(&search->workshop, search->variants.all.at[0],
				 candidate_create(search->variants.all.at[0]->graph), 0);
	if (!first)
		buffer_printf(refusal, "%s", why ?: "its new code would be too long");
	else if (!trial_is_proved(&search->workshop, first, refusal))
		buffer_printf(refusal, " in the proof of its new code");
	trial_free(first);
	if (recipe->size && !refusal->size)
		resume(search, has_recipe ? recipe : &(struct buffer){ 0 }, placement);
	return !refusal->size;
}

void graph_search_free(struct graph_search *search)
{
	trial_free(search->resumed);
	trial_free(search->unpipelined);
	trial_free(search->unrewritten);
	trial_free(search->unshaped);
	for (size_t i = 0; i < ARRAY_SIZE(search->shapes); i++)
		shape_choice_free(&search->shapes[i]);
	variants_free(&search->variants);
	lemmas_free(search->workshop.lemmas);
	if (search->workshop.lowering)
		lowering_free(search->workshop.lowering);
}
