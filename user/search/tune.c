// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/tune.h"

#include <math.h>

#include "base/process.h"
#include "search/attribution.h"
#include "search/catalogue.h"
#include "search/climb.h"
#include "search/confirm.h"
#include "search/race.h"
#include "search/search_log.h"

/* Shares of the time that is left when tuning starts. */
#define CONFIRM_SHARE 0.05
#define MOST_CONFIRM_SHARE 0.4 /* where samples are long */
#define FINAL_SHARE 0.02
#define SURVEY_SHARE 0.02
#define CHALLENGE_SHARE 0.0006 /* for each of the hundred or so */
#define ATTRIBUTION_SHARE 0.01
#define LONGEST_CONFIRMATION 3.0
#define LONGEST_FINAL 1.0

/* Of the search's time, for the rounds in which starts drop out. The last start has the rest. */
#define HALVING_SHARE 0.4
#define STANDINGS_SHARE 0.06	       /* of a round */
#define HURRIED_STANDINGS_SECONDS 0.05 /* after Ctrl-C */
#define STANDINGS_ATTEMPTS 2
#define FEWEST_SAMPLES 3
/* A start that is still gaining is expected to gain this part of its last round's gain again. */
#define MOMENTUM 0.5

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

struct rival {
	struct tune_start *start;
	struct climb climb;
	double promise; /* the ratio that it may reach in another round */
};

struct tuning {
	struct study *study; /* whose baseline any gain is over */
	double span, search_deadline;
	struct confirmation confirmation;
	struct rival rivals[MOST_TUNE_STARTS];
	struct rival *left[MOST_TUNE_STARTS]; /* the best first */
	size_t count, left_count;
	bool takes_all; /* the one start's space is raced whole */
	struct search_log log;
	/* An incumbent that was confirmed on a quiet core, in case the run ends in a slow spell. */
	struct {
		struct version version;
		struct verdict verdict;
		double next_try;
	} fallback;
};

static struct climb *leader(const struct tuning *tuning)
{
	return &tuning->left[0]->climb;
}

static bool leads_from_baseline(const struct tuning *tuning)
{
	return leader(tuning)->study == tuning->study;
}

static double samples_left(const struct tuning *tuning)
{
	return study_samples_until(tuning->study, tuning->search_deadline);
}

static bool can_race_all(const struct tuning *tuning)
{
	const struct space *space = tuning->study->space;
	double affordable = samples_left(tuning) / 2 / RACE_SAMPLES_EACH;

	return tuning->count == 1 && leads_from_baseline(tuning) &&
	       !leader(tuning)->options->strategy && !leader(tuning)->has_graph && space->exact &&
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
			err = incumbent_challenge(&leader(tuning)->incumbent, function,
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
		tuning->log.measured_before += race.measured;
	if (err || !leads_from_baseline(tuning) || !leader(tuning)->options->orders)
		return err;
	return challenge_at_each_placement(tuning, catalogue_schedule(catalogue, race.winner));
}

static int race_enumerated(struct tuning *tuning)
{
	const struct run *previous = tuning->study->previous;
	u64 surveyed = CLAMP(SURVEYED_INSNS / MAX(tuning->study->space->length, 1), 2, SURVEYED);
	struct catalogue catalogue;
	struct selection selection;
	int err = 0;

	selection_init(&selection, tuning->study->space,
		       &(struct selection_options){ .sample = tuning->takes_all ? 0 : surveyed });
	catalogue_init(&catalogue, tuning->study, &selection);
	/* The numbers in a resumed log must keep their meaning. */
	if (!previous || !previous->schedules.count || previous->schedules.count == selection.count)
		err = race_catalogue(tuning, &catalogue,
				     tuning->takes_all
					     ? tuning->search_deadline
					     : seconds_now() + SURVEY_SHARE * tuning->span);
	catalogue_free(&catalogue);
	selection_free(&selection);
	return err;
}

static int take_turn(struct tuning *tuning, struct rival *rival, double deadline)
{
	double started = seconds_now();
	int err;

	search_log_follow(&tuning->log, &rival->climb.incumbent, rival->start->first_ratio);
	err = climb_run(&rival->climb, deadline);
	rival->start->seconds += seconds_now() - started;
	return err;
}

/* Times each start's best beside the baseline. Disturbed samples leave a ratio as it was. */
static int update_standings(struct tuning *tuning, double seconds)
{
	const struct study *study = tuning->study;
	size_t count = tuning->left_count;
	struct entrant entrants[MOST_TUNE_STARTS + 1];
	struct result results[MOST_TUNE_STARTS + 1];
	struct experiment experiment = { .count = count + 1,
					 .entrants = entrants,
					 .caller = CALLER_VARIES,
					 .results = results };
	u32 samples = sampler_affordable(study->sampler, count + 1, seconds);
	enum core_state state;
	int err;

	for (size_t i = 0; i < count; i++)
		entrants[i] = (struct entrant){ &tuning->left[i]->climb.incumbent.version, i,
						tuning->left[i]->start->instrument };
	entrants[count] = (struct entrant){ study_baseline(study), count };
	err = sampler_run(study->sampler, &experiment,
			  (struct stopping_rule){ samples, CORE_QUIET, STANDINGS_ATTEMPTS,
						  .together = true, .enough = (samples + 1) / 2,
						  .grace = STOP_GRACE_SECONDS / 2 });
	state = results_common_state(results, count + 1, MIN(samples, FEWEST_SAMPLES));
	for (size_t i = 0; i < count && !err && (state != CORE_ANY || samples <= FEWEST_SAMPLES);
	     i++) {
		struct rival *rival = tuning->left[i];
		double ratio =
			result_cost(&results[i], state) / result_cost(&results[count], state);
		double before = rival->start->ratio;

		rival->start->ratio = isfinite(ratio) ? ratio : before;
		rival->promise = rival->start->ratio - MOMENTUM * fmax(before - ratio, 0);
	}
	return study_report_failure(study, err, &experiment.failure, "a start's best", NULL);
}

static int by_ratio(const void *a, const void *b)
{
	return COMPARE((*(struct rival *const *)a)->start->ratio,
		       (*(struct rival *const *)b)->start->ratio);
}

static int by_promise(const void *a, const void *b)
{
	return COMPARE((*(struct rival *const *)a)->promise, (*(struct rival *const *)b)->promise);
}

/* The fastest always stays, so the result is never behind any start. */
static void drop_half(struct tuning *tuning)
{
	qsort(tuning->left, tuning->left_count, sizeof(struct rival *), by_ratio);
	qsort(tuning->left + 1, tuning->left_count - 1, sizeof(struct rival *), by_promise);
	tuning->left_count = stop_requested() ? 1 : (tuning->left_count + 1) / 2;
}

static int hold_round(struct tuning *tuning, double seconds)
{
	double end = seconds_now() + (1 - STANDINGS_SHARE) * seconds;
	int err = 0;

	for (size_t i = 0; i < tuning->left_count && !err; i++) {
		double now = seconds_now();

		err = take_turn(tuning, tuning->left[i],
				now + (end - now) / (double)(tuning->left_count - i));
	}
	if (!err && stop_requested())
		err = update_standings(tuning, HURRIED_STANDINGS_SECONDS);
	else if (!err && samples_left(tuning) >= SAMPLES_TO_BEGIN)
		err = update_standings(tuning, STANDINGS_SHARE * seconds);
	drop_half(tuning);
	return err;
}

int tuning_choose(struct tuning *tuning, size_t *chosen)
{
	int err = race_enumerated(tuning);
	double end = seconds_now() + HALVING_SHARE * (tuning->search_deadline - seconds_now());

	while (tuning->left_count > 1 && !err)
		err = hold_round(tuning,
				 (end - seconds_now()) / ceil(log2((double)tuning->left_count)));
	*chosen = tuning->left[0] - tuning->rivals;
	return err;
}

/* Its rank; or, if it is none of the space's schedules, the first past the end. */
static void find_rank(struct space *space, const struct version *winner,
		      struct verdict_record *record)
{
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	struct buffer text = { 0 };
	mpz_t rank;

	record->enumerable = !winner->recipe.size &&
			     winner->function->object == space->input->object &&
			     space_find_schedule(space, winner->function, schedule);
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

/* Over the study's baseline. A search from another start does not measure that. */
static double quiet_gain(const struct tuning *tuning)
{
	return leads_from_baseline(tuning) ? leader(tuning)->incumbent.quiet_gain : NAN;
}

static int secure_fallback(struct tuning *tuning)
{
	struct confirmation brief = tuning->confirmation;
	double now = seconds_now();
	int err;

	if (tuning->left_count > 1 || has_fallback(tuning) || now < tuning->fallback.next_try ||
	    now + brief.seconds > tuning->search_deadline || stop_requested() ||
	    !sampler_is_quiet_now(tuning->study->sampler) ||
	    (leads_from_baseline(tuning) && !(quiet_gain(tuning) > SMALLEST_GAIN)))
		return 0;
	brief.seconds *= FALLBACK_SHARE;
	verdict_free(&tuning->fallback.verdict);
	err = confirm(tuning->study, &brief, &leader(tuning)->incumbent.version, NAN,
		      &tuning->fallback.verdict);
	tuning->fallback.next_try = seconds_now() + FALLBACK_INTERVAL * tuning->span;
	if (!err && tuning->fallback.verdict.state == CORE_QUIET)
		tuning->fallback.version = version_copy(&leader(tuning)->incumbent.version);
	return err;
}

static int after_challenge(void *tuning)
{
	return secure_fallback(tuning) ?: search_log_note(&((struct tuning *)tuning)->log);
}

/* The caller frees it. */
static char *describe_refusal(const struct climb *climb)
{
	return xasprintf("only orders were searched, as the function cannot be rebuilt: %s",
			 buffer_text(&climb->refusal));
}

static int describe_search(struct tuning *tuning, const struct version *winner,
			   struct verdict_record *record)
{
	struct climb *climb = leader(tuning);
	int err = 0;

	record->is_tuned = true;
	find_rank(tuning->study->space, winner, record);
	vec_for_each(selected, &climb->study->space->selected)
		*vec_add(&record->blocks) =
			(struct block_share){ selected->index,
					      climb_share_of(climb, selected->index) };
	if (climb->refusal.size) {
		char *caveat = describe_refusal(climb);

		words_add(&record->caveats, caveat);
		free(caveat);
	}
	record->has_rules = tune_changes_instructions(climb->options);
	record->contributions.order = record->gain;
	if (climb->has_graph)
		err = attribution_report(&climb->graph, winner, ATTRIBUTION_SHARE * tuning->span,
					 record);
	if (!leads_from_baseline(tuning))
		record->contributions.order =
			1 - (1 - record->contributions.order) / tuning->left[0]->start->first_ratio;
	return err;
}

static int claim(struct tuning *tuning, const struct version *winner)
{
	struct verdict last, *verdict = &last;
	int err = confirm(tuning->study, &tuning->confirmation, winner, quiet_gain(tuning), &last);

	/*
	 * The noise decides this, or the better of two verdicts would overstate the gain. But no
	 * quiet gain hides a clear loss on a shared core.
	 */
	if (last.state != CORE_QUIET && has_fallback(tuning) && !(last.record.gain_high < 0)) {
		winner = &tuning->fallback.version;
		verdict = &tuning->fallback.verdict;
	}
	verdict->origin = leader(tuning)->study;
	verdict->against = tuning->left[0]->start->against;
	err = err ?: describe_search(tuning, winner, &verdict->record);
	err = err ?: verdict_log(tuning->study, winner, verdict);
	verdict_free(&last);
	return err;
}

static int hold_final(struct tuning *tuning)
{
	const struct incumbent *incumbent = &leader(tuning)->incumbent;
	const struct version *finalists[FORMER_INCUMBENTS + 1] = { &incumbent->version };
	size_t count = 1, winner;

	vec_for_each(version, &incumbent->former)
		finalists[count++] = version;
	return race_finalists(incumbent->study, finalists, count,
			      fmin(FINAL_SHARE * tuning->span, LONGEST_FINAL), &winner)
		       ?: claim(tuning, finalists[winner]);
}

int tuning_finish(struct tuning *tuning)
{
	int err;

	tuning->log.writes_checkpoints = true;
	/* Setting up another start can use up the time that Ctrl-C leaves, and then all is lost. */
	tuning->confirmation.is_required = !leads_from_baseline(tuning);
	err = take_turn(tuning, tuning->left[0], tuning->takes_all ? 0 : tuning->search_deadline);
	err = err ?: search_log_write(&tuning->log);
	return err ?: hold_final(tuning);
}

static void plan_time(struct tuning *tuning, const struct tune_options *options)
{
	double deadline = options->deadline, reserve;

	tuning->span = fmax(deadline - seconds_now(), 0);
	tuning->confirmation = confirmation_plan(
		tuning->study, fmin(CONFIRM_SHARE * tuning->span, LONGEST_CONFIRMATION),
		MOST_CONFIRM_SHARE * tuning->span);
	reserve = confirmation_foresee(tuning->study, &tuning->confirmation) +
		  fmin(FINAL_SHARE * tuning->span, LONGEST_FINAL) +
		  tune_changes_instructions(options) * ATTRIBUTION_SHARE * tuning->span;
	/* However short the budget, a search gets a part of it. */
	tuning->search_deadline = fmax(deadline - reserve, seconds_now() + tuning->span / 5);
	tuning->fallback.next_try =
		tuning->span < SHORTEST_SPAN_FOR_FALLBACK || reserve > tuning->span / 3
			? INFINITY
			: deadline - (1 - FIRST_FALLBACK) * tuning->span;
}

static void add_rival(struct tuning *tuning, struct tune_start *start)
{
	struct rival *rival = &tuning->rivals[tuning->count++];

	rival->start = start;
	rival->promise = start->ratio = start->first_ratio;
	climb_begin(&rival->climb, start->study, &start->options, CHALLENGE_SHARE * tuning->span);
	rival->climb.incumbent.after_challenge = after_challenge;
	rival->climb.incumbent.context = tuning;
	tuning->left[tuning->left_count++] = rival;
}

struct tuning *tuning_create(struct study *study, struct tune_start *starts, size_t count)
{
	const struct tune_options *options = &starts->options;
	struct tuning *tuning = xcalloc(1, sizeof(*tuning));

	tuning->study = study;
	plan_time(tuning, options);
	for (size_t i = 0; i < count && !(i && stop_requested()); i++)
		add_rival(tuning, &starts[i]);
	tuning->takes_all = can_race_all(tuning);
	tuning->log = search_log_make(
		study,
		tuning->takes_all ? "race" : (options->strategy ?: strategy_find(NULL))->name,
		tuning->search_deadline);
	search_log_follow(&tuning->log, &leader(tuning)->incumbent, starts->first_ratio);
	return tuning;
}

void tuning_free(struct tuning *tuning)
{
	if (!tuning)
		return;
	search_log_free(&tuning->log);
	version_free(&tuning->fallback.version);
	verdict_free(&tuning->fallback.verdict);
	for (size_t i = 0; i < tuning->count; i++)
		climb_free(&tuning->rivals[i].climb);
	free(tuning);
}

int tune(struct study *study, const struct tune_options *options)
{
	struct tune_start start = { study, .options = *options, .first_ratio = 1 };
	struct tuning *tuning = tuning_create(study, &start, 1);
	size_t chosen;
	int err;

	if (leader(tuning)->refusal.size) {
		char *refusal = describe_refusal(leader(tuning));

		notice("%s", refusal);
		free(refusal);
	}
	err = tuning_choose(tuning, &chosen) ?: tuning_finish(tuning);
	tuning_free(tuning);
	return err;
}
