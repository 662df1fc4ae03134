// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/confirm.h"

#include <math.h>

#include "base/process.h"

#define LAYOUTS 10
#define FEWEST_LAYOUTS 4
#define SAMPLES_EACH 5
#define STIMULI 6
/* With layouts that make up for slow spells, sampling takes up to this many times as long. */
#define OVERRUN 2
/* Further links are worth this many times the sampling. */
#define BUILDING_SHARE 1.0
/* After Ctrl-C there is time for this, and only if a sample is shorter than that. */
#define SECONDS_AFTER_STOP 0.2
#define QUICK_SAMPLE_SECONDS 0.002

static_assert(VERDICT_FIRST_BASELINE + MOST_PLACEMENTS <= TESTBED_MAX_VERSIONS, "all must fit");

struct confirmation confirmation_plan(const struct study *study, double seconds,
				      double most_seconds)
{
	double sample = sampler_sample_seconds(study->sampler), affordable = most_seconds / sample;
	struct confirmation plan = { seconds, LAYOUTS, study->baseline.count, STIMULI };
	double round;

	if (affordable < 2.0 * LAYOUTS * (VERDICT_FIRST_BASELINE + plan.placements))
		plan.placements = plan.stimuli = 1;
	round = VERDICT_FIRST_BASELINE + plan.placements;
	plan.layouts = (u32)CLAMP(affordable / round - 2, FEWEST_LAYOUTS, LAYOUTS);
	plan.seconds =
		fmax(seconds, plan.layouts * round * sample *
				      CLAMP(floor(affordable / OVERRUN / plan.layouts / round), 1,
					    SAMPLES_EACH));
	return plan;
}

static size_t line_up(const struct study *study, const struct confirmation *confirmation,
		      const struct version *winner, const struct version **versions)
{
	versions[VERDICT_WINNER] = winner;
	versions[VERDICT_CONTROL] = study_baseline(study);
	for (size_t i = 0; i < confirmation->placements; i++)
		versions[VERDICT_FIRST_BASELINE + i] = &study->baseline.at[i];
	return VERDICT_FIRST_BASELINE + confirmation->placements;
}

static bool has_long_samples(const struct study *study)
{
	return sampler_sample_seconds(study->sampler) > QUICK_SAMPLE_SECONDS;
}

double confirmation_foresee(const struct study *study, const struct confirmation *confirmation)
{
	const struct version *versions[TESTBED_MAX_VERSIONS];
	struct instrument *instruments[TESTBED_MAX_VERSIONS];
	size_t count = line_up(study, confirmation, study_baseline(study), versions);
	double sample = sampler_sample_seconds(study->sampler), started = seconds_now(), loaded;
	struct testbed *testbed = study->testbed;
	struct failure failure = { 0 };
	int err = testbed->ops->load(testbed, versions, count,
				     BUILDING_SHARE * confirmation->seconds, &failure);

	buffer_free(&failure.text);
	loaded = seconds_now();
	if (!err)
		testbed->ops->arrange(testbed, 1, instruments);
	/* Only the winner is left to link, and verifying starts about as many processes. */
	return (loaded - started) * (has_long_samples(study) ? 1 : 0.5) +
	       (seconds_now() - loaded) * (confirmation->layouts + 2) +
	       2 * sample * confirmation->stimuli +
	       (has_long_samples(study) ? 1 : OVERRUN) * confirmation->seconds;
}

struct trial {
	struct testbed *testbed;
	size_t count;
	const struct version *versions[TESTBED_MAX_VERSIONS];
	struct entrant entrants[TESTBED_MAX_VERSIONS];
};

static int arrange(void *context, u32 layout)
{
	struct instrument *instruments[TESTBED_MAX_VERSIONS];
	struct trial *trial = context;
	int err = trial->testbed->ops->arrange(trial->testbed, layout, instruments);

	for (size_t i = 0; i < trial->count && !err; i++)
		trial->entrants[i] = (struct entrant){ trial->versions[i], i, instruments[i] };
	return err;
}

static int measure(struct study *study, const struct confirmation *confirmation,
		   struct trial *trial, struct replication *replication)
{
	double seconds = stop_requested() ? fmin(confirmation->seconds, SECONDS_AFTER_STOP)
					  : confirmation->seconds;
	int err = study->testbed->ops->load(study->testbed, trial->versions, trial->count,
					    BUILDING_SHARE * seconds,
					    &replication->experiment.failure);

	replication->seconds = seconds;
	replication->deadline = seconds_now() + (has_long_samples(study) ? 0 : OVERRUN * seconds);
	return err ?: replication_run(study->sampler, replication);
}

int confirm(struct study *study, const struct confirmation *confirmation,
	    const struct version *winner, double quiet_gain, struct verdict *verdict)
{
	struct trial trial = { study->testbed };
	struct replication replication = { { "confirm", .entrants = trial.entrants,
					     .context = &trial },
					   arrange,
					   confirmation->layouts,
					   .is_required = confirmation->is_required };
	struct failure *failure = &replication.experiment.failure;
	u32 inputs = 0;
	int err = 0;

	trial.count = replication.experiment.count =
		line_up(study, confirmation, winner, trial.versions);
	if (!(stop_requested() && has_long_samples(study)))
		err = study->testbed->ops->verify(study->testbed, winner, confirmation->stimuli,
						  &inputs, failure);
	if (!err && !(stop_requested() && has_long_samples(study)))
		err = measure(study, confirmation, &trial, &replication);
	if (failure->index == VERDICT_WINNER)
		err = study_report_failure(study, err, failure, "the winner", winner);
	else
		err = study_report_failure(study, err, failure, "the baseline", NULL);
	verdict_reach(study, &replication, winner, quiet_gain, verdict);
	verdict->record.inputs = inputs;
	replication_free(&replication);
	return err;
}
