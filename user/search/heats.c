// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/heats.h"

#include <math.h>

#include "base/process.h"
#include "base/progress.h"
#include "target/x86/layout.h"

#define BASELINE_INTERVAL 16
#define ATTEMPTS 3
/* The last heats are small, so they can afford this many samples in all. */
#define LEAST_SAMPLES_PER_HEAT 256

struct entrant {
	u32 number;
	u32 counts[2]; /* of undisturbed and of disturbed samples */
	double sums[2];
};

struct heats {
	struct study *study;
	VEC(struct entrant) entrants; /* those still in the race come first */
	u32 *place_of;		      /* by number */
	u16 *schedules;
	struct code code;
	double deadline;
	u64 taken, measured;
	struct progress progress;
};

static u16 *schedule_of(const struct heats *heats, u32 number)
{
	return heats->schedules + number * heats->study->space->length;
}

static int enlist(struct heats *heats, const struct selection *selection, bool are_logged)
{
	const struct space *space = heats->study->space;
	struct schedule_list list = { 0 };
	struct buffer rank = { 0 };
	u8 hash[HASH_BYTES];
	int err;

	for (u32 number = 0; number < selection->count; number++) {
		buffer_truncate(&rank, 0);
		selection_schedule(selection, number, schedule_of(heats, number));
		selection_print_rank(selection, number, &rank);
		space_hash(space, schedule_of(heats, number), hash);
		schedule_list_add(&list, buffer_text(&rank), hash, schedule_of(heats, number),
				  space->length * sizeof(u16));
		vec_add(&heats->entrants)->number = number;
	}
	err = are_logged ? 0 : recording_add_schedules(heats->study->log, 0, &list);
	schedule_list_free(&list);
	buffer_free(&rank);
	return err;
}

static int run_queue(struct heats *heats)
{
	struct study *study = heats->study;
	int err = study_run(study, study->harness, PHASE_EXPLORE);

	if (err == -EFAULT || err == -EILSEQ) {
		u32 subject = study->harness->failure.subject;
		struct function *candidate =
			subject == SUBJECT_BASELINE
				? NULL
				: space_arrange(study->space, schedule_of(heats, subject));

		err = study_report_failure(study, study->harness,
					   candidate ? "a schedule" : "the baseline", candidate);
		function_free(candidate);
		return err;
	}
	vec_for_each(sample, &study->harness->samples.rows) {
		struct entrant *entrant;

		if (sample->subject == SUBJECT_BASELINE)
			continue;
		entrant = &heats->entrants.at[heats->place_of[sample->subject]];
		heats->measured += !entrant->counts[0] && !entrant->counts[1];
		entrant->counts[sample->disturbed != 0]++;
		entrant->sums[sample->disturbed != 0] += sample->cost;
		heats->taken++;
	}
	progress_update(&heats->progress,
			(double)heats->taken / HEATS_SAMPLES_PER_SCHEDULE /
				(double)heats->entrants.count,
			heats->taken, NULL);
	return err;
}

static bool has_time(const struct heats *heats)
{
	return !heats->taken || (seconds_now() < heats->deadline && !stop_requested());
}

/* One more sample of each of the first `field` entrants that has fewer than `wanted`. */
static int run_round(struct heats *heats, size_t field, u32 wanted)
{
	struct study *study = heats->study;
	size_t queued = 0;
	int err = 0;

	for (size_t i = field; i > 1; i--)
		SWAP(heats->entrants.at[i - 1],
		     heats->entrants.at[random_below(&study->random, i)]);
	for (size_t i = 0; i < field; i++)
		heats->place_of[heats->entrants.at[i].number] = i;
	for (size_t i = 0; i < field && !err && has_time(heats); i++) {
		const struct entrant *entrant = &heats->entrants.at[i];

		if (entrant->counts[0] >= wanted)
			continue;
		if (queued++ % BASELINE_INTERVAL == 0)
			harness_queue(study->harness,
				      study_place(study, &study->baseline, study->placements[0]),
				      SUBJECT_BASELINE, false);
		space_encode(study->space, schedule_of(heats, entrant->number), &heats->code);
		harness_queue(study->harness, study_place(study, &heats->code, 0), entrant->number,
			      !entrant->counts[0]);
		if (study->harness->subjects.count >= harness_batch_size(study->harness))
			err = run_queue(heats);
	}
	return err ?: run_queue(heats);
}

static double cost_of(const struct entrant *entrant)
{
	int kind = !entrant->counts[0];

	return entrant->counts[kind] ? entrant->sums[kind] / entrant->counts[kind] : INFINITY;
}

static int by_cost(const void *a, const void *b)
{
	return COMPARE(cost_of(a), cost_of(b));
}

int heats_run(struct study *study, const struct selection *selection, bool are_logged,
	      double deadline, u16 *winner, u64 *measured)
{
	struct heats heats = { study, .place_of = xcalloc(selection->count, sizeof(u32)),
			       .schedules = xcalloc(selection->count * study->space->length,
						    sizeof(u16)),
			       .deadline = deadline, .progress = progress_start("samples") };
	int err = enlist(&heats, selection, are_logged);
	u32 wanted = 0;

	x86_layout(study->space->function, &heats.code);
	for (size_t field = selection->count; field && !err && has_time(&heats); field /= 2) {
		u32 more = MAX(LEAST_SAMPLES_PER_HEAT / MAX(field, 8), 1);

		wanted += more;
		for (u32 round = 0; round < ATTEMPTS * more && !err; round++)
			err = run_round(&heats, field, wanted);
		qsort(heats.entrants.at, field, sizeof(struct entrant), by_cost);
	}
	progress_finish(&heats.progress);
	memcpy(winner, schedule_of(&heats, heats.entrants.at[0].number),
	       study->space->length * sizeof(u16));
	*measured += heats.measured;
	vec_free(&heats.entrants);
	code_free(&heats.code);
	free(heats.place_of);
	free(heats.schedules);
	return err;
}
