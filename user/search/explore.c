// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/explore.h"

#include "analyze/summary.h"
#include "base/process.h"
#include "base/progress.h"
#include "search/confirm.h"
#include "search/race.h"
#include "x86/layout.h"

/* By default, small spaces get more samples, for about this long. */
#define PLANNED_SECONDS 3.0
#define FEWEST_SAMPLES 10
#define MOST_SAMPLES 200
/* Retakes may add this share of the planned samples, or this time if that is more. */
#define RETAKE_SHARE 0.3
#define RETAKE_SECONDS 4.0
#define MOST_ATTEMPTS 5
#define BASELINE_INTERVAL 64
#define SCHEDULES_PER_RECORD 1024
#define FINALISTS 16
#define FINAL_SECONDS 0.2
#define CONFIRM_SECONDS 0.4
/* After Ctrl-C, a confirmation is worth waiting for only if samples are shorter than this. */
#define QUICK_SAMPLE_SECONDS 0.002

struct exploration {
	struct study *study;
	const struct selection *selection;
	u32 samples;
	u32 *undisturbed; /* by schedule */
	u16 *schedule;
	struct code code;
	u64 taken, kept, most_taken;
	struct progress progress;
};

int explore_check_size(const struct selection *selection)
{
	struct buffer size = { 0 };

	if (selection->count <= EXPLORE_MAX_SCHEDULES)
		return 0;
	count_describe(selection->space->count, selection->space->exact, &size);
	notice("'%s' has %s schedules, and one run explores at most %d million; measure some with "
	       "--sample N, or search for the fastest with 'ordo tune'",
	       selection->space->input->name, buffer_text(&size), EXPLORE_MAX_SCHEDULES / 1000000);
	buffer_free(&size);
	return -E2BIG;
}

static int enlist(struct exploration *exploration, u32 number, struct table *seen,
		  struct schedule_list *list)
{
	const struct space *space = exploration->study->space;
	struct buffer rank = { 0 };
	u8 hash[HASH_BYTES];
	int err = 0;

	selection_schedule(exploration->selection, number, exploration->schedule);
	selection_print_rank(exploration->selection, number, &rank);
	space_hash(space, exploration->schedule, hash);
	if (!space_allows(space, exploration->schedule) || table_add(seen, hash) != number)
		err = fail(EPROTO,
			   "schedule %s is invalid or repeats another; please report this bug",
			   buffer_text(&rank));
	schedule_list_add(list, buffer_text(&rank), hash, exploration->schedule,
			  space->length * sizeof(u16));
	buffer_free(&rank);
	return err;
}

/* Checks that each schedule has rank 0's instructions and new bytes, and logs it. */
static int enlist_all(struct exploration *exploration)
{
	struct table seen = { HASH_BYTES / 2 };
	struct schedule_list list = { 0 };
	u32 count = exploration->selection->count;
	int err = 0;

	for (u32 number = 0; number < count && !err && !stop_requested(); number++) {
		err = enlist(exploration, number, &seen, &list);
		if (err || (list.count < SCHEDULES_PER_RECORD && number + 1 < count))
			continue;
		err = recording_add_schedules(exploration->study->log, number + 1 - list.count,
					      &list);
		schedule_list_free(&list);
	}
	schedule_list_free(&list);
	table_free(&seen);
	return err;
}

static int report_failure(struct exploration *exploration)
{
	const struct study *study = exploration->study;
	u32 subject = study->harness->failure.subject;
	struct function *candidate = NULL;
	struct buffer name = { 0 };
	int err;

	buffer_printf(&name, subject == SUBJECT_BASELINE ? "the baseline" : "schedule ");
	if (subject != SUBJECT_BASELINE) {
		selection_print_rank(exploration->selection, subject, &name);
		selection_schedule(exploration->selection, subject, exploration->schedule);
		candidate = space_arrange(study->space, exploration->schedule);
	}
	err = study_report_failure(study, study->harness, buffer_text(&name), candidate);
	function_free(candidate);
	buffer_free(&name);
	return err;
}

static int run_queue(struct exploration *exploration)
{
	struct study *study = exploration->study;
	double planned = (double)exploration->selection->count * exploration->samples;
	int err = study_run(study, study->harness, PHASE_EXPLORE);

	if (err == -EFAULT || err == -EILSEQ)
		return report_failure(exploration);
	vec_for_each(sample, &study->harness->samples.rows) {
		if (sample->subject == SUBJECT_BASELINE)
			continue;
		exploration->taken++;
		exploration->kept += !sample->disturbed;
		exploration->undisturbed[sample->subject] += !sample->disturbed;
	}
	progress_update(&exploration->progress,
			MAX((double)exploration->kept / planned,
			    (double)exploration->taken / (double)exploration->most_taken),
			exploration->taken, NULL);
	return err;
}

static void queue_schedule(struct exploration *exploration, u32 number, bool checks_memory)
{
	struct study *study = exploration->study;

	selection_schedule(exploration->selection, number, exploration->schedule);
	space_encode(study->space, exploration->schedule, &exploration->code);
	harness_queue(study->harness, study_place(study, &exploration->code, 0), number,
		      checks_memory);
}

static int run_round(struct exploration *exploration, const u32 *numbers, size_t count,
		     bool is_first)
{
	struct study *study = exploration->study;
	size_t baseline_at = random_below(&study->random, MIN(count, BASELINE_INTERVAL));
	int err = 0;

	for (size_t i = 0; i < count && !err && !stop_requested(); i++) {
		if (i % BASELINE_INTERVAL == baseline_at)
			harness_queue(study->harness,
				      study_place(study, &study->baseline, study->placements[0]),
				      SUBJECT_BASELINE, is_first);
		queue_schedule(exploration, numbers[i], is_first);
		if (study->harness->subjects.count >= harness_batch_size(study->harness))
			err = run_queue(exploration);
	}
	return err ?: run_queue(exploration);
}

/* Once the planned rounds are over, the schedules with the fewest good samples come first. */
static size_t list_due(const struct exploration *exploration, u32 round, u32 *numbers)
{
	u32 total = exploration->selection->count, wanted = exploration->samples;
	u64 affordable = exploration->most_taken - MIN(exploration->taken, exploration->most_taken);
	size_t count;

	for (;; wanted = wanted * 3 / 4) {
		count = 0;
		for (u32 number = 0; number < total; number++)
			if (exploration->undisturbed[number] < wanted)
				numbers[count++] = number;
		if (round < exploration->samples || count <= affordable / 2 || !wanted)
			return count;
	}
}

static int run_rounds(struct exploration *exploration)
{
	u32 *numbers = xcalloc(exploration->selection->count, sizeof(u32));
	int err = 0;

	for (u32 round = 0;
	     round < MOST_ATTEMPTS * (u64)exploration->samples && !err && !stop_requested();
	     round++) {
		size_t count = list_due(exploration, round, numbers);

		if (!count)
			break;
		random_shuffle(&exploration->study->random, numbers, count);
		err = run_round(exploration, numbers, count, round == 0);
	}
	progress_finish(&exploration->progress);
	free(numbers);
	return err;
}

struct finalist {
	u32 number;
	struct function *function;
	struct code code;
};

static int crown(struct study *study, const struct run *run, const struct ranking *ranking,
		 const struct finalist *winner)
{
	struct verdict verdict;
	int err = confirm_winner(study, winner->function, 0, CONFIRM_SECONDS, &verdict);

	return err
		       ?: confirm_record(
				  study, winner->function, 0, &verdict,
				  json_pack("{ssso}", "rank", run_rank(run, winner->number),
					    "explored_cost",
					    json_figure(ranking->schedules[winner->number].cost)));
}

static int hold_final(struct study *study, const struct run *run, const struct ranking *ranking)
{
	size_t count = MIN(FINALISTS, ranking->by_cost.count);
	struct race race = { study, study->harness, "final" };
	struct finalist finalists[FINALISTS] = { 0 };
	int err = 0;

	for (struct finalist *finalist = finalists; finalist < finalists + count && !err;
	     finalist++) {
		finalist->number = ranking->by_cost.at[finalist - finalists];
		err = space_realize(study->space, run_order(run, finalist->number),
				    &finalist->function);
		if (!err)
			x86_layout(finalist->function, &finalist->code);
		race_enter(&race, finalist->function, &finalist->code, 0);
	}
	if (count && !err)
		err = race_to_the_end(&race, FINAL_SECONDS)
			      ?: crown(study, run, ranking, &finalists[race.runners.at[0].number]);
	race_free(&race);
	for (size_t i = 0; i < count; i++) {
		function_free(finalists[i].function);
		code_free(&finalists[i].code);
	}
	return err;
}

static int confirm_best(struct study *study)
{
	struct ranking ranking = { 0 };
	struct run *run;
	int err = run_open(study->folder, &run);

	err = err ?: ranking_of(run, &ranking);
	err = err ?: hold_final(study, run, &ranking);
	ranking_free(&ranking);
	run_free(run);
	return err;
}

int explore(struct study *study, const struct selection *selection, u32 samples)
{
	double sample_seconds = study->harness->calibration.sample_seconds, planned;
	struct exploration exploration = { study,
					   selection,
					   samples,
					   .undisturbed = xcalloc(selection->count, sizeof(u32)),
					   .schedule = xcalloc(study->space->length, sizeof(u16)),
					   .progress = progress_start("samples") };
	int err;

	if (!samples)
		exploration.samples =
			(u32)CLAMP(PLANNED_SECONDS / sample_seconds / (double)selection->count,
				   FEWEST_SAMPLES, MOST_SAMPLES);
	planned = (double)selection->count * exploration.samples;
	exploration.most_taken =
		(u64)(planned + MAX(RETAKE_SHARE * planned, RETAKE_SECONDS / sample_seconds));
	x86_layout(study->space->function, &exploration.code);

	err = recording_add(study->log, "plan",
			    json_pack("{sIsi}", "schedules", (json_int_t)selection->count,
				      "samples", exploration.samples));
	err = err ?: enlist_all(&exploration);
	err = err ?: run_rounds(&exploration);
	free(exploration.undisturbed);
	free(exploration.schedule);
	code_free(&exploration.code);
	if (err || (stop_requested() && sample_seconds > QUICK_SAMPLE_SECONDS))
		return err;
	return confirm_best(study);
}
