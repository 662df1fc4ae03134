// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/race.h"

#include <math.h>

#include "base/process.h"

#define BASELINE_INTERVAL 16
#define ATTEMPTS 2
/* The last stages do not get all the samples that the first had. */
#define SMALLEST_SHARING 4
#define ENOUGH_TO_LOSE 10
#define LOSING_RATIO 1.005

struct standing {
	u32 index;
	u32 samples[CORE_STATES];
	double sums[CORE_STATES];
	bool loses_when_shared;
};

struct stage {
	const struct race *race;
	struct standing *standings;
};

static struct entrant entrant_at(void *context, size_t place)
{
	const struct stage *stage = context;
	const struct experiment *whole = &stage->race->experiment;

	return whole->entrant_at(whole->context, stage->standings[place].index);
}

static double cost_of(const struct standing *standing)
{
	enum core_state state = standing->samples[CORE_QUIET] ? CORE_QUIET : CORE_ANY;

	return standing->samples[state] ? standing->sums[state] / standing->samples[state]
					: INFINITY;
}

static int by_merit(const void *left, const void *right)
{
	const struct standing *a = left, *b = right;

	return COMPARE(a->loses_when_shared, b->loses_when_shared)
		       ?: COMPARE(cost_of(a), cost_of(b)) ?: COMPARE(a->index, b->index);
}

static void add_result(struct standing *standing, const struct result *own,
		       const struct result *baseline)
{
	const struct estimate *shared = &own->in[CORE_SHARED], *rival = &baseline->in[CORE_SHARED];

	for (enum core_state state = 0; state < CORE_STATES; state++) {
		standing->samples[state] += own->in[state].samples;
		if (own->in[state].samples)
			standing->sums[state] += own->in[state].samples * result_cost(own, state);
	}
	if (MIN(shared->samples, rival->samples) >= ENOUGH_TO_LOSE)
		standing->loses_when_shared =
			shared->cost - 2 * hypot(shared->error, rival->error) >
			LOSING_RATIO * rival->cost;
}

static int run_stage(struct study *study, struct race *race, struct standing *standings,
		     size_t field)
{
	struct result *results = xcalloc(field + 1, sizeof(*results));
	struct experiment experiment = race->experiment;
	u32 samples = (u32)fmax(race->stage_samples / (double)MAX(field, SMALLEST_SHARING), 1);
	int err;

	experiment.count = field;
	experiment.entrant_at = entrant_at;
	experiment.context = &(struct stage){ race, standings };
	experiment.reference = (struct entrant){ study_baseline(study), SUBJECT_BASELINE };
	experiment.reference_interval = MIN(field, BASELINE_INTERVAL);
	experiment.results = results;
	err = sampler_run(study->sampler, &experiment,
			  (struct stopping_rule){ samples, sampler_attainable_state(study->sampler),
						  ATTEMPTS, .deadline = race->deadline });
	race->experiment.failure = experiment.failure;
	if (is_version_failure(err))
		race->experiment.failure.index = experiment.failure.index < field
							 ? standings[experiment.failure.index].index
							 : race->experiment.count;
	for (size_t i = 0; i < field; i++) {
		race->measured +=
			!standings[i].samples[CORE_ANY] && results[i].in[CORE_ANY].samples;
		add_result(&standings[i], &results[i], &results[field]);
	}
	qsort(standings, field, sizeof(*standings), by_merit);
	free(results);
	return err;
}

int race_run(struct study *study, struct race *race)
{
	size_t field = race->experiment.count;
	struct standing *standings = xcalloc(field, sizeof(*standings));
	int err;

	for (size_t i = 0; i < field; i++)
		standings[i].index = i;
	do {
		err = run_stage(study, race, standings, field);
		field = (field + 1) / 2;
	} while (field > 1 && !err && !stop_requested() &&
		 !(race->deadline && seconds_now() > race->deadline));
	race->winner = standings[0].index;
	free(standings);
	return err;
}

static struct entrant finalist_at(void *finalists, size_t index)
{
	return (struct entrant){ ((const struct version *const *)finalists)[index], index };
}

int race_finalists(struct study *study, const struct version *const *finalists, size_t count,
		   double seconds, size_t *winner)
{
	double samples = seconds / sampler_sample_seconds(study->sampler);
	struct race race = { { "final", count, .entrant_at = finalist_at,
			       .context = (void *)finalists, .caller = CALLER_VARIES } };
	struct failure *failure = &race.experiment.failure;
	int err;

	*winner = 0;
	if (count < 2 || samples < (double)(RACE_SAMPLES_EACH * count) || stop_requested())
		return 0;
	race.stage_samples = samples / ceil(log2((double)count));
	err = race_run(study, &race);
	*winner = race.winner;
	return study_report_failure(study, err, failure,
				    failure->index < count ? "a finalist" : "the baseline",
				    failure->index < count ? finalists[failure->index] : NULL);
}
