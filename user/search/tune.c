// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/tune.h"

#include <math.h>

#include "base/process.h"
#include "search/block_search.h"
#include "search/confirm.h"
#include "search/heats.h"
#include "search/race.h"
#include "search/shares.h"

/* Shares of the time that is left when tuning starts. */
#define CONFIRM_SHARE 0.06
#define FINAL_SHARE 0.02
#define SURVEY_SHARE 0.02
#define LONGEST_CONFIRMATION 3.0
#define CONFIRMATION_AFTER_STOP 0.3

#define MOST_RACED 200000
/* Random schedules that show how a large space is spread. */
#define SURVEYED 32
#define LEAST_SHARE 0.01
#define TURNS 2

struct tuning {
	struct study *study;
	const struct tune_options *options;
	struct champion champion;
	double span, confirm_seconds;
	json_t *shares;
};

static bool can_race_all(const struct tuning *tuning)
{
	const struct space *space = tuning->study->space;
	double affordable =
		(tuning->champion.deadline - seconds_now()) / 2 /
		(HEATS_SAMPLES_PER_SCHEDULE * tuning->study->harness->calibration.sample_seconds);

	return !tuning->options->strategy && space->exact &&
	       mpz_cmp_d(space->count, CLAMP(affordable, 1, MOST_RACED)) <= 0;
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
		err = err ?: challenge_at_each_placement(tuning, function);
	}
	function_free(function);
	selection_free(&selection);
	free(winner);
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
		share_left -= share;
		if (i < space->selected.count)
			json_array_append_new(tuning->shares,
					      json_pack("{siso}", "index", turn.block, "share",
							json_figure(share)));
		if (share >= LEAST_SHARE)
			err = block_search(&tuning->champion, &turn);
	}
	free(shares);
	return err;
}

/* Its rank; or, if its registers or flags put it outside the space, the first number past the end.
 */
static json_t *describe_rank(struct space *space, const struct function *winner)
{
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	struct buffer text = { 0 };
	bool is_inside = true;
	json_t *members;
	mpz_t rank;

	vec_for_each(selected, &space->selected) {
		const struct block *ours = &winner->blocks.at[selected->index];
		const struct insn *first = space->function->blocks.at[selected->index].insns.at;

		is_inside &= ours->insns.count == selected->dag.size;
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

static int claim(struct tuning *tuning, const struct runner *winner)
{
	struct study *study = tuning->study;
	struct verdict verdict;
	json_t *members;
	int err = confirm_winner(
		study, winner->function, winner->placement,
		stop_requested() ? CONFIRMATION_AFTER_STOP : tuning->confirm_seconds, &verdict);

	if (err)
		return err;
	members = describe_rank(study->space, winner->function);
	json_object_set(members, "blocks", tuning->shares);
	return confirm_record(study, winner->function, winner->placement, &verdict, members);
}

static int hold_final(struct tuning *tuning)
{
	const struct champion *champion = &tuning->champion;
	struct race race = { tuning->study, tuning->study->harness, "final" };
	int err;

	race_enter(&race, champion->reigning.function, &champion->reigning.code,
		   champion->reigning.placement);
	vec_for_each(holder, &champion->former)
		race_enter(&race, holder->function, &holder->code, holder->placement);
	err = race_to_the_end(&race, tuning->confirm_seconds *
					     (stop_requested() ? 0 : FINAL_SHARE / CONFIRM_SHARE));
	err = err ?: claim(tuning, race.runners.at);
	race_free(&race);
	return err;
}

int tune(struct study *study, const struct tune_options *options)
{
	struct tuning tuning = { study, options, .span = fmax(options->deadline - seconds_now(), 0),
				 .shares = json_array() };
	double reserve;
	bool takes_all;
	int err;

	tuning.confirm_seconds = fmin(CONFIRM_SHARE * tuning.span, LONGEST_CONFIRMATION);
	reserve = confirm_foresee_seconds(study, tuning.confirm_seconds) +
		  tuning.confirm_seconds * FINAL_SHARE / CONFIRM_SHARE;
	champion_init(&tuning.champion, study, options->previous,
		      (options->strategy ?: strategy_find(NULL))->name,
		      options->deadline - fmin(reserve, tuning.span / 2));
	takes_all = can_race_all(&tuning);
	if (takes_all)
		tuning.champion.strategy = "race";

	err = race_enumerated(&tuning, takes_all);
	if (!err && !takes_all)
		err = search_blocks(&tuning);
	err = err ?: champion_log(&tuning.champion);
	err = err ?: hold_final(&tuning);
	champion_free(&tuning.champion);
	json_decref(tuning.shares);
	return err;
}
