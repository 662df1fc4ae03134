// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/exploration.h"

#include <math.h>

#include "base/process.h"
#include "run/ranking.h"
#include "search/confirm.h"
#include "search/race.h"

/* By default, small spaces get more samples, for about this long. */
#define PLANNED_SECONDS 3.0
#define FEWEST_SAMPLES 8
#define MOST_SAMPLES 200
/* From this many schedules on, samples are shorter. The best are measured again at length. */
#define MANY_SCHEDULES 20000
#define SHORT_SAMPLE_SECONDS 7e-6
/* Retakes may add this share of the planned samples, or fill this time, to outlast a slow spell. */
#define RETAKE_SHARE 0.15
#define PATIENCE_SECONDS 8.0
#define MOST_ATTEMPTS 5
#define BASELINE_INTERVAL 64
#define FINALISTS 16
/* Confirming takes this share of the planned time, within bounds, and the final half as much. */
#define CONFIRM_SHARE 0.2
#define SHORTEST_CONFIRMATION 0.05
#define LONGEST_CONFIRMATION 0.4

int exploration_check_size(const struct selection *selection)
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

/* Of all shards together, so that they measure as a single run would. */
static double whole_count(const struct selection *selection)
{
	return fmax((double)selection->count * (double)selection->stride, 1);
}

double exploration_sample_seconds(const struct selection *selection)
{
	return whole_count(selection) < MANY_SCHEDULES ? 0 : SHORT_SAMPLE_SECONDS;
}

static u64 count_of(const struct exploration *exploration)
{
	return exploration->catalogue.selection->count;
}

static double planned_samples(const struct exploration *exploration)
{
	return (double)count_of(exploration) * exploration->rule.samples;
}

static void plan(struct exploration *exploration, u32 samples)
{
	const struct run *previous = exploration->study->previous;
	double seconds = sampler_sample_seconds(exploration->study->sampler);
	double affordable =
		PLANNED_SECONDS / seconds / whole_count(exploration->catalogue.selection);

	samples = samples ?: previous ? MIN(previous->plan.samples, EXPLORE_MAX_SAMPLES) : 0;
	exploration->rule = (struct stopping_rule){
		samples ?: (u32)CLAMP(affordable, FEWEST_SAMPLES, MOST_SAMPLES), CORE_QUIET,
		MOST_ATTEMPTS
	};
	exploration->rule.most_taken = (u64)fmax((1 + RETAKE_SHARE) * planned_samples(exploration),
						 PATIENCE_SECONDS / seconds);
}

static double fraction_done(const struct exploration *exploration)
{
	return fmax((double)exploration->kept / planned_samples(exploration),
		    (double)exploration->taken / (double)exploration->rule.most_taken);
}

static void count_samples(struct exploration *exploration, const struct samples *samples)
{
	vec_for_each(sample, &samples->rows) {
		exploration->taken += sample->subject < count_of(exploration);
		exploration->kept += sample->subject < count_of(exploration) &&
				     !(sample->disturbed & ~DISTURBED_UNWATCHED);
	}
}

/* From the log itself, which also has the samples of schedules that were just described again. */
static int count_stored(const struct record *record, void *context)
{
	struct exploration *exploration = context;
	struct samples batch = { 0 };

	if (recording_has_phase(record, PHASE_EXPLORE) &&
	    !recording_read_samples(record, recording_count_events(record), &batch)) {
		count_samples(exploration, &batch);
		vec_for_each(sample, &batch.rows) {
			if (sample->subject >= count_of(exploration))
				continue;
			exploration->tallies[sample->subject].taken++;
			exploration->tallies[sample->subject].admitted +=
				sampler_admits(exploration->study->sampler, sample, CORE_QUIET);
		}
	}
	samples_free(&batch);
	return 0;
}

int exploration_begin(struct exploration *exploration, struct study *study,
		      const struct selection *selection, u32 samples)
{
	int err;

	*exploration = (struct exploration){ study, .tallies = xcalloc(selection->count,
								       sizeof(struct tally)) };
	catalogue_init(&exploration->catalogue, study, selection);
	plan(exploration, samples);
	err = recording_append(
		study->recorder->log,
		(&(struct plan_record){ selection->count, exploration->rule.samples }));
	err = err ?: catalogue_log(&exploration->catalogue);
	if (!err && study->previous)
		err = log_read(study->previous->folder, true, count_stored, exploration);
	exploration->taken_before = exploration->taken;
	exploration->progress = progress_start("samples");
	exploration->progress.head_start = fraction_done(exploration);
	return err;
}

void exploration_note(struct exploration *exploration, const struct samples *samples)
{
	count_samples(exploration, samples);
	progress_update(&exploration->progress, fraction_done(exploration),
			exploration->taken - exploration->taken_before, NULL);
}

/* In a slow spell all placements cost alike, and a poor one would flatter every schedule. */
static int review(void *context, struct sample_batch *batch)
{
	struct exploration *exploration = context;
	u64 kept_before = exploration->kept;

	exploration_note(exploration, &batch->samples);
	return exploration->study->baseline.is_doubtful &&
			       exploration->kept - kept_before >
				       MAX(batch->samples.rows.count / 2, BASELINE_INTERVAL)
		       ? -EAGAIN
		       : 0;
}

static struct entrant entrant_at(void *context, size_t index)
{
	struct exploration *exploration = context;

	return catalogue_entrant(&exploration->catalogue,
				 exploration->job + index * exploration->jobs);
}

int exploration_measure(struct exploration *exploration, u32 job, u32 jobs)
{
	struct study *study = exploration->study;
	struct stopping_rule rule = exploration->rule;
	struct experiment experiment = { PHASE_EXPLORE,
					 .entrant_at = entrant_at,
					 .context = exploration,
					 .reference = { study_baseline(study), SUBJECT_BASELINE },
					 .tallies = exploration->tallies,
					 .observer = { jobs == 1 ? review : NULL, exploration } };
	int err;

	exploration->job = job;
	exploration->jobs = jobs;
	for (u64 number = job; number < count_of(exploration); number += jobs)
		exploration->tallies[experiment.count++] = exploration->tallies[number];
	if (!experiment.count || stop_requested())
		return 0;
	experiment.reference_interval = MIN(experiment.count, BASELINE_INTERVAL);
	rule.most_taken = (u64)((double)rule.most_taken / (double)count_of(exploration) *
				(double)experiment.count);
	while ((err = sampler_run(study->sampler, &experiment, rule)) == -EAGAIN &&
	       !(err = study_place_baseline(study, NULL)))
		continue;
	return catalogue_report_failure(&exploration->catalogue, err, &experiment.failure,
					job + experiment.failure.index * jobs);
}

static int claim(struct study *study, const struct run *run, const struct ranking *ranking,
		 u32 number, const struct version *winner, const struct confirmation *confirmation)
{
	const struct estimate *explored = &ranking->schedules[number];
	struct verdict verdict;
	int err = confirm(study, confirmation, winner,
			  explored->undisturbed && ranking->baseline.undisturbed
				  ? 1 - explored->cost / ranking->baseline.cost
				  : NAN,
			  &verdict);

	verdict.record.rank = xstrdup(run_rank(run, number));
	verdict.record.explored_cost = explored->cost;
	err = err ?: verdict_log(study, winner, &verdict);
	verdict_free(&verdict);
	return err;
}

static int hold_final(struct study *study, const struct run *run, const struct ranking *ranking,
		      double planned_seconds)
{
	double seconds =
		CLAMP(CONFIRM_SHARE * planned_seconds, SHORTEST_CONFIRMATION, LONGEST_CONFIRMATION);
	struct confirmation confirmation =
		confirmation_plan(study, seconds, fmax(CONFIRM_SHARE * planned_seconds, 1));
	size_t count = MIN(FINALISTS, ranking->by_cost.count), winner;
	struct version versions[FINALISTS] = { 0 };
	const struct version *finalists[FINALISTS];
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		struct function *function;

		err = space_realize(study->space, run_order(run, ranking->by_cost.at[i]),
				    &function);
		if (!err)
			versions[i] = study_version(study, function, 0);
		finalists[i] = &versions[i];
	}
	if (count && !err)
		err = race_finalists(study, finalists, count, seconds / 2, &winner)
			      ?: claim(study, run, ranking, ranking->by_cost.at[winner],
				       finalists[winner], &confirmation);
	for (size_t i = 0; i < count; i++)
		version_free(&versions[i]);
	return err;
}

int exploration_conclude(struct exploration *exploration, const char *folder)
{
	const struct run *previous = exploration->study->previous;
	struct ranking ranking = { 0 };
	struct run *run;
	int err;

	progress_finish(&exploration->progress);
	if (previous && run_is_complete(previous) && run_has(previous, RECORD_VERDICT) &&
	    exploration->taken == exploration->taken_before)
		return 0;
	err = run_open(folder, &run);
	err = err ?: ranking_of(run, &ranking);
	err = err
		      ?: hold_final(exploration->study, run, &ranking,
				    planned_samples(exploration) *
					    sampler_sample_seconds(exploration->study->sampler));
	ranking_free(&ranking);
	run_free(run);
	return err;
}

void exploration_free(struct exploration *exploration)
{
	catalogue_free(&exploration->catalogue);
	free(exploration->tallies);
}
