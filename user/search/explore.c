// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/explore.h"

#include "run/ranking.h"
#include "base/process.h"
#include "base/progress.h"
#include "search/confirm.h"
#include "search/crew.h"
#include "search/race.h"
#include "run/scales.h"
#include "target/x86/layout.h"

/* By default, small spaces get more samples, for about this long. */
#define PLANNED_SECONDS 3.0
#define FEWEST_SAMPLES 8
#define MOST_SAMPLES 200
/* Retakes may add this share of the planned samples, or fill this time, to outlast a slow spell. */
#define RETAKE_SHARE 0.15
#define PATIENCE_SECONDS 15.0
#define MOST_ATTEMPTS 5
#define BASELINE_INTERVAL 64
#define FINALISTS 16
/* Confirming takes this share of the planned time, within bounds, and the final half as much. */
#define CONFIRM_SHARE 0.2
#define SHORTEST_CONFIRMATION 0.05
#define LONGEST_CONFIRMATION 0.4
/* After Ctrl-C, a confirmation is worth waiting for only if samples are shorter than this. */
#define QUICK_SAMPLE_SECONDS 0.002

struct tally {
	u32 taken, undisturbed;
};

struct exploration {
	struct study *study;
	const struct selection *selection;
	const struct cores *cores;
	u32 samples;
	struct tally *tallies; /* by schedule */
	u32 job, jobs;	       /* this process measures every `jobs`th schedule from `job` on */
	u16 *schedule;
	struct code code;
	u64 taken, kept, most_taken; /* of this process's schedules */
	u64 taken_before;	     /* by earlier sittings */
	struct progress progress;
};

int explore_check_size(const struct selection *selection)
{
	struct buffer size = { 0 };

	if (selection->count <= EXPLORE_MAX_SCHEDULES)
		return 0;
	count_describe(selection->space->count, selection->space->exact, &size);
	notice("'%s' has %s schedules, and one run explores at most %d million; measure some with "
	       "--sample N, spread them with --shard K/N, or search for the fastest with 'ordo tune'",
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

static bool is_logged(const struct run *previous, u32 first, u32 end)
{
	while (previous && first < end && run_knows(previous, first))
		first++;
	return first == end;
}

static int enlist_some(struct exploration *exploration, const struct run *previous, u32 first,
		       struct table *seen)
{
	u32 end = MIN(first + SCHEDULES_PER_RECORD, exploration->selection->count);
	bool is_known = is_logged(previous, first, end);
	struct schedule_list list = { 0 };
	int err = 0;

	/* Of those that an earlier sitting has checked, the first stands for the rest. */
	for (u32 number = first; number < end && !err; number++)
		if (is_known && number > first)
			table_add(seen, run_hash(previous, number));
		else
			err = enlist(exploration, number, seen, &list);
	if (!err && !is_known)
		err = recording_add_schedules(exploration->study->log, first, &list);
	else if (!err && memcmp(list.hashes.bytes, run_hash(previous, first), HASH_BYTES) != 0)
		err = fail(
			ESTALE,
			"cannot resume %s: this ordo numbers its schedules differently; go on with "
			"the version that began it",
			previous->folder);
	schedule_list_free(&list);
	return err;
}

/* Checks that each schedule has rank 0's instructions and new bytes, and logs it. */
static int enlist_all(struct exploration *exploration, const struct run *previous)
{
	struct table seen = { HASH_BYTES / 2 };
	int err = 0;

	for (u32 first = 0; first < exploration->selection->count && !err && !stop_requested();
	     first += SCHEDULES_PER_RECORD)
		err = enlist_some(exploration, previous, first, &seen);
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

static void count_batch(struct exploration *exploration, const struct samples *batch)
{
	vec_for_each(sample, &batch->rows) {
		if (sample->subject >= exploration->selection->count)
			continue;
		exploration->taken++;
		exploration->kept += !sample->disturbed;
		exploration->tallies[sample->subject].taken++;
		exploration->tallies[sample->subject].undisturbed += !sample->disturbed;
	}
}

/* From the log itself, which also has the samples of schedules that were just described again. */
static int count_stored(const struct record *record, void *exploration)
{
	struct samples batch = { 0 };

	if (recording_has_phase(record, PHASE_EXPLORE) &&
	    !recording_read_samples(record, recording_count_events(record), &batch))
		count_batch(exploration, &batch);
	samples_free(&batch);
	return 0;
}

static double fraction_done(const struct exploration *exploration)
{
	double planned = (double)exploration->selection->count * exploration->samples;

	return MAX((double)exploration->kept / planned,
		   (double)exploration->taken / (double)exploration->most_taken);
}

static void note_batch(void *context, const struct samples *batch)
{
	struct exploration *exploration = context;

	count_batch(exploration, batch);
	if (exploration->jobs == 1)
		progress_update(&exploration->progress, fraction_done(exploration),
				exploration->taken - exploration->taken_before, NULL);
}

static int run_queue(struct exploration *exploration)
{
	struct study *study = exploration->study;
	u64 kept_before = exploration->kept;
	int err = study_run(study, study->harness, PHASE_EXPLORE);

	if (err == -EFAULT || err == -EILSEQ)
		return report_failure(exploration);
	note_batch(exploration, &study->harness->samples);
	/* In a slow spell all placements cost alike, and a poor one would flatter every schedule.
	 */
	if (!err && study->placement_is_doubtful && exploration->jobs == 1 &&
	    exploration->kept - kept_before >
		    MAX(study->harness->samples.rows.count / 2, BASELINE_INTERVAL))
		err = study_place_baseline(study);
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

static int run_round(struct exploration *exploration, const u32 *numbers, size_t count)
{
	struct study *study = exploration->study;
	bool is_first = !exploration->tallies[numbers[0]].taken;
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

static size_t list_lacking(const struct exploration *exploration, u32 taken_below,
			   u32 undisturbed_below, u32 *numbers)
{
	size_t count = 0;

	for (u32 number = exploration->job; number < exploration->selection->count;
	     number += exploration->jobs)
		if (exploration->tallies[number].taken < taken_below &&
		    exploration->tallies[number].undisturbed < undisturbed_below)
			numbers[count++] = number;
	return count;
}

/*
 * The next round follows from the tallies alone, so a resumed run picks up in the middle of one.
 * Once the planned rounds are over, the schedules with the fewest good samples come first.
 */
static size_t list_due(const struct exploration *exploration, u32 *numbers)
{
	u64 affordable = exploration->most_taken - MIN(exploration->taken, exploration->most_taken);
	u32 samples = exploration->samples, round = samples;

	for (u32 number = exploration->job; number < exploration->selection->count;
	     number += exploration->jobs)
		round = MIN(round, exploration->tallies[number].taken);
	if (round < samples)
		return list_lacking(exploration, round + 1, samples, numbers);
	for (u32 wanted = samples;; wanted = wanted * 3 / 4) {
		size_t count = list_lacking(exploration, MOST_ATTEMPTS * samples, wanted, numbers);

		if (count <= affordable / 2)
			return count;
	}
}

static int run_rounds(struct exploration *exploration)
{
	u32 *numbers = xcalloc(exploration->selection->count, sizeof(u32));
	size_t count;
	int err = 0;

	while (!err && !stop_requested() && (count = list_due(exploration, numbers))) {
		random_shuffle(&exploration->study->random, numbers, count);
		err = run_round(exploration, numbers, count);
	}
	free(numbers);
	return err;
}

/* Makes this process one of several jobs, with its share of the retakes. */
static int run_job(void *context, size_t job)
{
	struct exploration *exploration = context;
	u64 total = exploration->selection->count, own = 0;

	exploration->job = job;
	exploration->jobs = exploration->cores->count;
	exploration->taken = 0;
	for (u32 number = job; number < total; number += exploration->jobs, own++)
		exploration->taken += exploration->tallies[number].taken;
	exploration->most_taken =
		(u64)((double)exploration->most_taken / (double)total * (double)own);
	return run_rounds(exploration);
}

static int measure_all(struct exploration *exploration)
{
	struct study *study = exploration->study;
	int err;

	exploration->taken_before = exploration->taken;
	exploration->progress = progress_start("samples");
	exploration->progress.head_start = fraction_done(exploration);
	if (exploration->cores)
		err = crew_run(&(struct crew){ study, exploration->cores, run_job, note_batch,
					       exploration });
	else
		err = run_rounds(exploration);
	progress_finish(&exploration->progress);
	return err;
}

struct finalist {
	u32 number;
	struct function *function;
	struct code code;
};

static int crown(struct study *study, const struct run *run, const struct ranking *ranking,
		 const struct finalist *winner, double seconds)
{
	struct verdict verdict;
	int err = confirm_winner(study, winner->function, 0, seconds, &verdict);

	return err
		       ?: confirm_record(
				  study, winner->function, 0, &verdict,
				  json_pack("{ssso}", "rank", run_rank(run, winner->number),
					    "explored_cost",
					    json_figure(ranking->schedules[winner->number].cost)));
}

static int hold_final(struct study *study, const struct run *run, const struct ranking *ranking,
		      double seconds)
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
		err = race_to_the_end(&race, seconds / 2)
			      ?: crown(study, run, ranking, &finalists[race.runners.at[0].number],
				       seconds);
	race_free(&race);
	for (size_t i = 0; i < count; i++) {
		function_free(finalists[i].function);
		code_free(&finalists[i].code);
	}
	return err;
}

static int confirm_best(struct study *study, double planned_samples)
{
	double planned = planned_samples * study->harness->calibration.sample_seconds;
	double seconds =
		CLAMP(CONFIRM_SHARE * planned, SHORTEST_CONFIRMATION, LONGEST_CONFIRMATION);
	struct ranking ranking = { 0 };
	struct run *run;
	int err = run_open(study->folder, &run);

	err = err ?: ranking_of(run, &ranking);
	err = err ?: hold_final(study, run, &ranking, seconds);
	ranking_free(&ranking);
	run_free(run);
	return err;
}

static void plan(struct exploration *exploration, u32 samples, const struct run *previous)
{
	double sample_seconds = exploration->study->harness->calibration.sample_seconds, planned;
	const struct selection *selection = exploration->selection;
	s64 stored = previous ? json_get_integer(run_record(previous, "plan"), "samples") : 0;
	/* Of all shards together, so that they take as many samples as a single run would. */
	double schedules = (double)selection->count * (double)selection->stride;

	exploration->samples = samples ?: CLAMP(stored, 0, EXPLORE_MAX_SAMPLES);
	if (!exploration->samples)
		exploration->samples =
			(u32)CLAMP(PLANNED_SECONDS / sample_seconds / MAX(schedules, 1),
				   FEWEST_SAMPLES, MOST_SAMPLES);
	planned = (double)selection->count * exploration->samples;
	exploration->most_taken =
		(u64)MAX((1 + RETAKE_SHARE) * planned, PATIENCE_SECONDS / sample_seconds);
}

static int set_out(struct exploration *exploration, const struct run *previous)
{
	int err = recording_add(exploration->study->log, "plan",
				json_pack("{sIsi}", "schedules",
					  (json_int_t)exploration->selection->count, "samples",
					  exploration->samples));

	err = err ?: enlist_all(exploration, previous);
	if (!err && previous)
		err = log_read(previous->folder, true, count_stored, exploration);
	return err;
}

int explore_with(struct study *study, const struct selection *selection,
		 const struct explore_options *options)
{
	struct run *previous = options->previous;
	struct exploration exploration = {
		study,		selection,
		options->cores, .tallies = xcalloc(selection->count, sizeof(struct tally)),
		.jobs = 1,	.schedule = xcalloc(study->space->length, sizeof(u16))
	};
	bool is_settled = previous && run_is_complete(previous) && run_record(previous, "verdict");
	bool may_have_parts = previous || options->cores;
	int err;

	plan(&exploration, options->samples, previous);
	x86_layout(study->space->function, &exploration.code);
	err = set_out(&exploration, previous);
	run_free(previous);
	if (!err && selection->count)
		err = measure_all(&exploration);
	if (!err && may_have_parts)
		err = scales_record(study->folder, study->log);
	free(exploration.tallies);
	free(exploration.schedule);
	code_free(&exploration.code);
	if (err || (is_settled && exploration.taken == exploration.taken_before) ||
	    (stop_requested() && study->harness->calibration.sample_seconds > QUICK_SAMPLE_SECONDS))
		return err;
	return confirm_best(study, (double)selection->count * exploration.samples);
}

int explore(struct study *study, const struct selection *selection, u32 samples)
{
	return explore_with(study, selection, &(struct explore_options){ samples });
}
