// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/tune.h"

#include <math.h>

#include "base/process.h"
#include "target/target.h"
#include "search/attribution.h"
#include "search/block_search.h"
#include "search/catalogue.h"
#include "search/checkpoint.h"
#include "search/confirm.h"
#include "search/race.h"
#include "search/search_log.h"

/* Shares of the time that is left when tuning starts. */
#define CONFIRM_SHARE 0.05
#define MOST_CONFIRM_SHARE 0.4 /* where samples are long */
#define FINAL_SHARE 0.02
#define SURVEY_SHARE 0.02
#define CHALLENGE_SHARE 0.0006 /* for each of the hundred or so */
#define LONGEST_CONFIRMATION 3.0
#define LONGEST_FINAL 1.0

/* When a search tries to confirm its best so far, as shares of its time. */
#define FIRST_FALLBACK 0.6
#define FALLBACK_INTERVAL 0.08
#define FALLBACK_SHARE 0.25 /* of the final confirmation's time */
#define SHORTEST_SPAN_FOR_FALLBACK 3.0

#define MOST_RACED 200000
#define RACE_STAGE_SAMPLES 256
/* Random schedules that show how a large space is spread. */
#define SURVEYED 32
#define SURVEYED_INSNS 64000 /* in all, as drawing takes the square of a block's length */
#define LEAST_SHARE 0.01
#define TURNS 2
/* A challenge and a first step take about this many samples, so no search begins with fewer. */
#define SAMPLES_TO_BEGIN 16
#define ATTRIBUTION_SHARE 0.01

struct tuning {
	struct study *study;
	const struct tune_options *options;
	double span, search_deadline;
	struct confirmation confirmation;
	struct incumbent incumbent;
	struct graph_search graph;
	bool has_graph;
	double *shares; /* of its effort, by block */
	struct search_log log;
	/* An incumbent that was confirmed on a quiet core, in case the run ends in a slow spell. */
	struct {
		struct version version;
		struct verdict verdict;
		double next_try;
	} fallback;
};

static bool changes_instructions(const struct tune_options *options)
{
	return options->pipelines || options->peepholes;
}

static double samples_left(const struct tuning *tuning)
{
	return stop_requested() ? 0
				: (tuning->search_deadline - seconds_now()) /
					  sampler_sample_seconds(tuning->study->sampler);
}

static bool can_race_all(const struct tuning *tuning)
{
	const struct space *space = tuning->study->space;
	double affordable = samples_left(tuning) / 2 / RACE_SAMPLES_EACH;

	return !tuning->options->strategy && !tuning->has_graph && space->exact &&
	       mpz_cmp_d(space->count, CLAMP(affordable, 1, MOST_RACED)) <= 0;
}

static int challenge_at_each_placement(struct tuning *tuning, const u16 *schedule)
{
	const struct placements *baseline = &tuning->study->baseline;
	struct function *function = NULL;
	int err = space_realize(tuning->study->space, schedule, &function);
	bool is_cheap = sampler_affordable(tuning->study->sampler, 1, FINAL_SHARE * tuning->span) >
			SAMPLES_TO_BEGIN;
	double ratio;

	for (size_t i = 0; i < baseline->count && !err; i++)
		if (is_cheap || samples_left(tuning) > SAMPLES_TO_BEGIN)
			err = incumbent_challenge(&tuning->incumbent, function,
						  baseline->at[i].placement, &ratio);
	function_free(function);
	return err;
}

static int race_catalogue(struct tuning *tuning, struct catalogue *catalogue, double deadline)
{
	const struct run *previous = tuning->study->previous;
	struct race race = { { PHASE_EXPLORE, catalogue->selection->count,
			       .entrant_at = catalogue_entrant, .context = catalogue },
			     RACE_STAGE_SAMPLES,
			     deadline };
	int err = catalogue_log(catalogue) ?: race_run(tuning->study, &race);

	err = catalogue_report_failure(catalogue, err, &race.experiment.failure,
				       race.experiment.failure.index);
	if (!previous || !previous->schedules.count)
		tuning->incumbent.measured += race.measured;
	if (err || !tuning->options->orders)
		return err;
	return challenge_at_each_placement(tuning, catalogue_schedule(catalogue, race.winner));
}

static int race_enumerated(struct tuning *tuning, bool takes_all)
{
	const struct run *previous = tuning->study->previous;
	u64 surveyed = CLAMP(SURVEYED_INSNS / MAX(tuning->study->space->length, 1), 2, SURVEYED);
	struct catalogue catalogue;
	struct selection selection;
	int err = 0;

	selection_init(&selection, tuning->study->space,
		       &(struct selection_options){ .sample = takes_all ? 0 : surveyed });
	catalogue_init(&catalogue, tuning->study, &selection);
	/* The numbers in a resumed log must keep their meaning. */
	if (!previous || !previous->schedules.count || previous->schedules.count == selection.count)
		err = race_catalogue(tuning, &catalogue,
				     takes_all ? tuning->search_deadline
					       : seconds_now() + SURVEY_SHARE * tuning->span);
	catalogue_free(&catalogue);
	selection_free(&selection);
	return err;
}

/* Among the selected blocks; all alike where none was seen to run. */
static double share_of(const struct tuning *tuning, u32 block)
{
	const struct space *space = tuning->study->space;
	double total = 0;

	vec_for_each(selected, &space->selected)
		total += tuning->options->shares[selected->index];
	return total ? tuning->options->shares[block] / total : 1 / (double)space->selected.count;
}

static int search_blocks(struct tuning *tuning)
{
	const struct tune_options *options = tuning->options;
	const struct space *space = tuning->study->space;
	struct block_search_options turn = { .strategy = options->strategy ?: strategy_find(NULL),
					     .renames = options->renames && !space->input->pinned,
					     .models = options->models,
					     .model_count = options->model_count };
	size_t turns = space->selected.count > 1 ? TURNS : 1;
	double share_left = (double)turns;
	int err = 0;

	for (size_t i = 0; i < turns * space->selected.count && !err; i++) {
		double share, now = seconds_now();

		turn.block = space->selected.at[i % space->selected.count].index;
		share = share_of(tuning, turn.block);
		turn.deadline = now + (tuning->search_deadline - now) * fmin(share / share_left, 1);
		turn.is_opening = i < space->selected.count;
		share_left -= share;
		if (share >= fmin(LEAST_SHARE, 1 / (double)space->selected.count) &&
		    samples_left(tuning) >= SAMPLES_TO_BEGIN)
			err = block_search(&tuning->incumbent, &turn);
	}
	return err;
}

/* Its rank; or, if its registers or flags put it outside the space, the first past the end. */
static void find_rank(struct space *space, const struct version *winner,
		      struct verdict_record *record)
{
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	struct buffer text = { 0 };
	mpz_t rank;

	record->enumerable =
		!winner->recipe.size && space_find_schedule(space, winner->function, schedule);
	mpz_init_set(rank, space->count);
	if (record->enumerable)
		space_rank(space, schedule, rank);
	count_print(rank, &text);
	record->rank = xstrdup(buffer_text(&text));
	mpz_clear(rank);
	buffer_free(&text);
	free(schedule);
}

static bool has_fallback(const struct tuning *tuning)
{
	return tuning->fallback.version.function;
}

static int secure_fallback(struct tuning *tuning)
{
	struct confirmation brief = tuning->confirmation;
	double now = seconds_now();
	int err;

	if (has_fallback(tuning) || now < tuning->fallback.next_try ||
	    now + brief.seconds > tuning->search_deadline || stop_requested() ||
	    !sampler_is_quiet_now(tuning->study->sampler) ||
	    !(tuning->incumbent.quiet_gain > SMALLEST_GAIN))
		return 0;
	brief.seconds *= FALLBACK_SHARE;
	verdict_free(&tuning->fallback.verdict);
	err = confirm(tuning->study, &brief, &tuning->incumbent.version, NAN,
		      &tuning->fallback.verdict);
	tuning->fallback.next_try = seconds_now() + FALLBACK_INTERVAL * tuning->span;
	if (!err && tuning->fallback.verdict.state == CORE_QUIET)
		tuning->fallback.version = version_copy(&tuning->incumbent.version);
	return err;
}

static int after_challenge(void *tuning)
{
	return secure_fallback(tuning) ?: search_log_note(&((struct tuning *)tuning)->log);
}

static int claim(struct tuning *tuning, const struct version *winner)
{
	struct study *study = tuning->study;
	struct verdict last, *verdict = &last;
	int err =
		confirm(study, &tuning->confirmation, winner, tuning->incumbent.quiet_gain, &last);

	/*
	 * The noise decides this, or the better of two verdicts would overstate the gain. But no
	 * quiet gain hides a clear loss on a shared core.
	 */
	if (last.state != CORE_QUIET && has_fallback(tuning) && !(last.record.gain_high < 0)) {
		winner = &tuning->fallback.version;
		verdict = &tuning->fallback.verdict;
	}
	verdict->record.is_tuned = true;
	find_rank(study->space, winner, &verdict->record);
	vec_for_each(selected, &study->space->selected)
		*vec_add(&verdict->record.blocks) =
			(struct block_share){ selected->index, share_of(tuning, selected->index) };
	verdict->record.has_rules = changes_instructions(tuning->options);
	verdict->record.contributions.order = verdict->record.gain;
	if (!err && tuning->has_graph)
		err = attribution_report(&tuning->graph, winner, ATTRIBUTION_SHARE * tuning->span,
					 &verdict->record);
	err = err ?: verdict_log(study, winner, verdict);
	verdict_free(&last);
	return err;
}

static int hold_final(struct tuning *tuning)
{
	const struct incumbent *incumbent = &tuning->incumbent;
	const struct version *finalists[FORMER_INCUMBENTS + 1] = { &incumbent->version };
	size_t count = 1, winner;

	vec_for_each(version, &incumbent->former)
		finalists[count++] = version;
	return race_finalists(tuning->study, finalists, count,
			      fmin(FINAL_SHARE * tuning->span, LONGEST_FINAL), &winner)
		       ?: claim(tuning, finalists[winner]);
}

static void plan_time(struct tuning *tuning)
{
	double deadline = tuning->options->deadline, reserve;

	tuning->span = fmax(deadline - seconds_now(), 0);
	tuning->confirmation = confirmation_plan(
		tuning->study, fmin(CONFIRM_SHARE * tuning->span, LONGEST_CONFIRMATION),
		MOST_CONFIRM_SHARE * tuning->span);
	reserve = confirmation_foresee(tuning->study, &tuning->confirmation) +
		  fmin(FINAL_SHARE * tuning->span, LONGEST_FINAL) +
		  changes_instructions(tuning->options) * ATTRIBUTION_SHARE * tuning->span;
	/* However short the budget, a search gets a part of it. */
	tuning->search_deadline = fmax(deadline - reserve, seconds_now() + tuning->span / 5);
	tuning->fallback.next_try =
		tuning->span < SHORTEST_SPAN_FOR_FALLBACK || reserve > tuning->span / 3
			? INFINITY
			: deadline - (1 - FIRST_FALLBACK) * tuning->span;
}

/* Where the graph is not to be had, orders are still searched. */
static void lift_graph(struct tuning *tuning, const struct checkpoint_record *checkpoint)
{
	const struct tune_options *options = tuning->options;
	const struct space *space = tuning->study->space;
	struct buffer recipe = checkpoint_recipe(checkpoint), refusal = { 0 };
	double total = 0;

	tuning->shares = xcalloc(space->input->blocks.count, sizeof(double));
	for (size_t i = 0; i < space->input->blocks.count && !options->keeps_to_selection; i++)
		total += tuning->shares[i] = options->shares[i];
	vec_for_each(selected, &space->selected)
		tuning->shares[selected->index] =
			total ? tuning->shares[selected->index] : share_of(tuning, selected->index);
	if (changes_instructions(options) || recipe.size)
		tuning->has_graph = graph_search_begin(
			&tuning->graph, &tuning->incumbent,
			&(struct graph_search_options){ options->strategy ?: strategy_find(NULL),
							options->features, options->orders,
							options->pipelines, options->peepholes,
							options->pads, tuning->shares },
			&recipe, checkpoint->placement % CACHE_LINE, &refusal);
	if (refusal.size) {
		char *caveat = xasprintf(
			"only orders were searched, as the function cannot be rebuilt: %s",
			buffer_text(&refusal));

		notice("%s", caveat);
		words_add(tuning->study->caveats, caveat);
		free(caveat);
	}
	buffer_free(&recipe);
	buffer_free(&refusal);
}

static void set_out(struct tuning *tuning)
{
	struct study *study = tuning->study;
	const struct run *previous = study->previous;
	struct checkpoint_record start = { .placement = study_baseline(study)->placement };
	const struct checkpoint_record *checkpoint =
		previous && run_has(previous, RECORD_CHECKPOINT) ? &previous->checkpoint : &start;

	tuning->incumbent = incumbent_make(study, checkpoint_arrange(study, checkpoint),
					   CHALLENGE_SHARE * tuning->span);
	tuning->incumbent.measured = previous ? previous->search.measured : 0;
	tuning->incumbent.after_challenge = after_challenge;
	tuning->incumbent.context = tuning;
	lift_graph(tuning, checkpoint);
}

int tune(struct study *study, const struct tune_options *options)
{
	struct tuning tuning = { study, options };
	bool takes_all;
	int err;

	plan_time(&tuning);
	set_out(&tuning);
	takes_all = can_race_all(&tuning);
	tuning.log = search_log_make(&tuning.incumbent,
				     takes_all ? "race"
					       : (options->strategy ?: strategy_find(NULL))->name,
				     tuning.search_deadline);
	err = race_enumerated(&tuning, takes_all);
	if (!err && tuning.has_graph && samples_left(&tuning) >= SAMPLES_TO_BEGIN)
		err = graph_search_run(&tuning.graph, tuning.search_deadline);
	else if (!err && !takes_all && options->orders)
		err = search_blocks(&tuning);
	err = err ?: search_log_write(&tuning.log);
	err = err ?: hold_final(&tuning);

	search_log_free(&tuning.log);
	incumbent_free(&tuning.incumbent);
	version_free(&tuning.fallback.version);
	verdict_free(&tuning.fallback.verdict);
	graph_search_free(&tuning.graph);
	free(tuning.shares);
	return err;
}
