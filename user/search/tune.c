// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/tune.h"

#include <math.h>
#include <sched.h>

#include "base/process.h"
#include "sched/equivalence.h"
#include "search/confirm.h"
#include "search/heats.h"
#include "search/race.h"
#include "search/rewriting.h"
#include "search/shares.h"

/* Shares of the time that is left when tuning starts. */
#define CONFIRM_SHARE 0.06
#define FINAL_SHARE 0.02
#define SURVEY_SHARE 0.02
#define LONGEST_CONFIRMATION 3.0
#define CONFIRMATION_AFTER_STOP 0.3

/* When a search tries to confirm its best so far, as shares of its time. */
#define FIRST_FALLBACK 0.6
#define FALLBACK_INTERVAL 0.08
#define FALLBACK_SHARE 0.25 /* of the final confirmation's time */
#define SHORTEST_SPAN_FOR_FALLBACK 4.0

#define MOST_RACED 200000
/* Random schedules that show how a large space is spread. */
#define SURVEYED 32
#define LEAST_SHARE 0.01
#define TURNS 2
/* Of a block's turn, when those moves are on. */
#define PEEPHOLE_SHARE 0.04
#define PIPELINE_SHARE 0.25
#define FIRST_ORDER_SHARE 0.3

struct tuning {
	struct study *study;
	const struct tune_options *options;
	struct champion champion;
	struct rewriting rewriting;
	double span, confirm_seconds;
	json_t *shares;
	/* A champion that was confirmed on a quiet core, in case the run ends in a slow spell. */
	struct {
		struct titleholder holder;
		struct verdict verdict;
		double next_try;
	} fallback;
};

static bool changes_instructions(const struct tune_options *options)
{
	return options->pipelines || options->peepholes;
}

static bool can_race_all(const struct tuning *tuning)
{
	const struct space *space = tuning->study->space;
	double affordable =
		(tuning->champion.deadline - seconds_now()) / 2 /
		(HEATS_SAMPLES_PER_SCHEDULE * tuning->study->harness->calibration.sample_seconds);

	return !tuning->options->strategy && !changes_instructions(tuning->options) &&
	       space->exact && mpz_cmp_d(space->count, CLAMP(affordable, 1, MOST_RACED)) <= 0;
}

static int challenge_at_each_placement(struct tuning *tuning, const struct function *function)
{
	struct study *study = tuning->study;
	double ratio;
	int err = 0;

	for (size_t i = 0; i < study->placement_count && !err; i++)
		err = champion_challenge(&tuning->champion, function, study->placements[i], &ratio);
	return err;
}

static int race_enumerated(struct tuning *tuning, bool takes_all)
{
	struct study *study = tuning->study;
	const struct run *previous = tuning->options->previous;
	bool are_logged = previous && previous->schedules.count;
	u16 *winner = xcalloc(study->space->length, sizeof(u16));
	struct function *function = NULL;
	struct selection selection;
	int err = 0;

	selection_init(&selection, study->space,
		       &(struct selection_options){ .sample = takes_all ? 0 : SURVEYED });
	/* The numbers in a resumed log must keep their meaning. */
	if (!are_logged || previous->schedules.count == selection.count) {
		u64 again = 0;

		err = heats_run(study, &selection, are_logged,
				takes_all ? tuning->champion.deadline
					  : seconds_now() + SURVEY_SHARE * tuning->span,
				winner, are_logged ? &again : &tuning->champion.arena.measured);
		err = err ?: space_realize(study->space, winner, &function);
		if (!err && tuning->options->orders &&
		    !json_array_size(tuning->champion.reigning.variation.steps))
			err = challenge_at_each_placement(tuning, function);
	}
	function_free(function);
	selection_free(&selection);
	free(winner);
	return err;
}

static int order_block(struct rewriting *rewriting, const struct block_search_options *turn)
{
	return block_search(rewriting->champion, turn);
}

/* Rewrites are judged on a good order, and what they change is then ordered again. */
static int take_turn(struct tuning *tuning, struct block_search_options turn)
{
	const struct tune_options *options = tuning->options;
	const struct {
		bool is_on;
		double share; /* of the time that is left */
		int (*run)(struct rewriting *rewriting, const struct block_search_options *turn);
	} phases[] = {
		{ options->peepholes, PEEPHOLE_SHARE, rewriting_try_peepholes },
		{ options->orders && changes_instructions(options), FIRST_ORDER_SHARE,
		  order_block },
		{ options->pipelines && turn.block == tuning->study->space->hot_block,
		  PIPELINE_SHARE, rewriting_try_pipelines },
		{ options->peepholes, PEEPHOLE_SHARE, rewriting_try_peepholes },
		{ options->orders, options->peepholes ? 1 - PEEPHOLE_SHARE : 1, order_block },
		{ options->peepholes, 1, rewriting_try_peepholes },
	};
	double end = turn.deadline;
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(phases) && !err; i++) {
		if (!phases[i].is_on)
			continue;
		turn.deadline = seconds_now() + phases[i].share * (end - seconds_now());
		err = phases[i].run(&tuning->rewriting, &turn);
		turn.is_opening &= phases[i].run != order_block;
	}
	return err;
}

static int search_blocks(struct tuning *tuning)
{
	const struct tune_options *options = tuning->options;
	const struct space *space = tuning->study->space;
	double *shares = xcalloc(space->selected.count, sizeof(double));
	struct block_search_options turn = { .strategy = options->strategy ?: strategy_find(NULL),
					     .renames = options->renames && !space->input->pinned,
					     .models = options->models,
					     .model_count = options->model_count };
	size_t turns = space->selected.count > 1 ? TURNS : 1;
	int err = shares_measure(&tuning->champion.arena, shares);
	double share_left = (double)turns;

	for (size_t i = 0; i < turns * space->selected.count && !err && !stop_requested(); i++) {
		double share = shares[i % space->selected.count], now = seconds_now();

		turn.block = space->selected.at[i % space->selected.count].index;
		turn.deadline =
			now + (tuning->champion.deadline - now) * fmin(share / share_left, 1);
		turn.is_opening = i < space->selected.count;
		share_left -= share;
		if (i < space->selected.count)
			json_array_append_new(tuning->shares,
					      json_pack("{siso}", "index", turn.block, "share",
							json_figure(share)));
		if (share >= LEAST_SHARE)
			err = take_turn(tuning, turn);
	}
	free(shares);
	return err;
}

/* Its rank; or, if its registers or flags put it outside the space, the first number past the end.
 */
static json_t *describe_rank(struct space *space, const struct variation *winner)
{
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	struct buffer text = { 0 };
	bool is_inside = !json_array_size(winner->steps);
	json_t *members;
	mpz_t rank;

	vec_for_each(selected, &space->selected) {
		const struct block *ours = &winner->function->blocks.at[selected->index];
		const struct insn *first = space->function->blocks.at[selected->index].insns.at;

		for (size_t place = 0; place < selected->dag.size && is_inside; place++) {
			u16 *index = &schedule[selected->start + place];

			while (*index + 1U < selected->dag.size &&
			       first[*index].origin != ours->insns.at[place].origin)
				++*index;
			is_inside = memcmp(first[*index].bytes, ours->insns.at[place].bytes,
					   INSN_MAX_LENGTH) == 0;
		}
	}
	is_inside = is_inside && space_allows(space, schedule);
	mpz_init_set(rank, space->count);
	if (is_inside)
		space_rank(space, schedule, rank);
	count_print(rank, &text);
	members = json_pack("{sssb}", "rank", buffer_text(&text), "enumerable", is_inside);
	mpz_clear(rank);
	buffer_free(&text);
	free(schedule);
	return members;
}

static int secure_fallback(void *context)
{
	struct tuning *tuning = context;
	const struct titleholder *best = &tuning->champion.reigning;
	double now = seconds_now();
	int err;

	if (tuning->fallback.verdict.was_quiet || now < tuning->fallback.next_try ||
	    now + tuning->confirm_seconds > tuning->champion.deadline || stop_requested())
		return 0;
	err = confirm_winner(tuning->study, best->variation.function, best->placement,
			     FALLBACK_SHARE * tuning->confirm_seconds, &tuning->fallback.verdict);
	tuning->fallback.next_try = seconds_now() + FALLBACK_INTERVAL * tuning->span;
	if (!err && tuning->fallback.verdict.was_quiet)
		tuning->fallback.holder =
			(struct titleholder){ variation_rearranged(&best->variation,
								   best->variation.function),
					      .placement = best->placement };
	return err;
}

static int claim(struct tuning *tuning, const struct titleholder *winner)
{
	struct study *study = tuning->study;
	struct verdict verdict;
	json_t *members;
	int err = confirm_winner(
		study, winner->variation.function, winner->placement,
		stop_requested() ? CONFIRMATION_AFTER_STOP : tuning->confirm_seconds, &verdict);

	if (err)
		return err;
	/* Only the noise decides this, or the better of two verdicts would overstate the gain. */
	if (!verdict.was_quiet && tuning->fallback.verdict.was_quiet) {
		winner = &tuning->fallback.holder;
		verdict = tuning->fallback.verdict;
	}
	members = describe_rank(study->space, &winner->variation);
	if (changes_instructions(tuning->options))
		rewriting_report(&tuning->rewriting, &winner->variation, verdict.gain, members);
	json_object_set(members, "blocks", tuning->shares);
	json_object_set_new(members, "placement_gain", json_figure(verdict.placement_gain));
	return confirm_record(study, winner->variation.function, winner->placement, &verdict,
			      members);
}

static int hold_final(struct tuning *tuning)
{
	const struct champion *champion = &tuning->champion;
	struct race race = { tuning->study, tuning->study->harness, "final" };
	int err;

	vec_for_each(holder, &champion->former)
		race_enter(&race, holder->variation.function, &holder->code, holder->placement);
	race_enter(&race, champion->reigning.variation.function, &champion->reigning.code,
		   champion->reigning.placement);
	err = race_to_the_end(&race, tuning->confirm_seconds *
					     (stop_requested() ? 0 : FINAL_SHARE / CONFIRM_SHARE));
	err = err
		      ?: claim(tuning, race.runners.at->number < champion->former.count
					       ? &champion->former.at[race.runners.at->number]
					       : &champion->reigning);
	race_free(&race);
	return err;
}

/*
 * The search and its samples take turns thousands of times a second. On one core, neither has to
 * wake another, and the core's sibling stays idle. Failing costs only speed.
 */
static void join_core(int core, cpu_set_t *before)
{
	cpu_set_t only;

	CPU_ZERO(before);
	CPU_ZERO(&only);
	CPU_SET(core, &only);
	if (sched_getaffinity(0, sizeof(*before), before) == 0)
		sched_setaffinity(0, sizeof(only), &only);
}

int tune(struct study *study, const struct tune_options *options)
{
	struct tuning tuning = { study, options, .span = fmax(options->deadline - seconds_now(), 0),
				 .shares = json_array() };
	cpu_set_t cores;
	double reserve;
	bool takes_all;
	int err;

	join_core(study->options.backend_options.core, &cores);
	tuning.confirm_seconds = fmin(CONFIRM_SHARE * tuning.span, LONGEST_CONFIRMATION);
	reserve = confirm_foresee_seconds(study, tuning.confirm_seconds) +
		  RACE_OVERRUN * tuning.confirm_seconds * FINAL_SHARE / CONFIRM_SHARE;
	champion_init(&tuning.champion, study, options->previous,
		      (options->strategy ?: strategy_find(NULL))->name,
		      options->deadline - fmin(reserve, tuning.span / 2));
	if (tuning.span >= SHORTEST_SPAN_FOR_FALLBACK) {
		tuning.champion.after_challenge = secure_fallback;
		tuning.champion.context = &tuning;
		tuning.fallback.next_try = seconds_now() + FIRST_FALLBACK * tuning.span;
	}
	takes_all = can_race_all(&tuning);
	if (takes_all)
		tuning.champion.strategy = "race";

	tuning.rewriting = (struct rewriting){ &tuning.champion, options->pads };

	/* Each champion is checked against the one before it, and this is the first of that line.
	 */
	err = equivalence_check(study->space->reference, study->space->function,
				study->space->rules.strict_memory);
	err = err ?: race_enumerated(&tuning, takes_all);
	if (!err && !takes_all)
		err = search_blocks(&tuning);
	err = err ?: champion_log(&tuning.champion);
	err = err ?: hold_final(&tuning);
	champion_free(&tuning.champion);
	variation_free(&tuning.fallback.holder.variation);
	rewriting_free(&tuning.rewriting);
	json_decref(tuning.shares);
	sched_setaffinity(0, sizeof(cores), &cores);
	return err;
}
