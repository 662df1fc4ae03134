// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/confirm.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "base/numbers.h"
#include "emit/emit.h"
#include "search/race.h"
#include "search/variation.h"
#include "target/x86/layout.h"

#define PROCESSES 10
#define OTHER_INPUTS 3
#define CONFIDENCE 0.99
/* Less than this is within what another program's surroundings would change. */
#define SMALLEST_GAIN 0.005
#define WIDEST_USEFUL_INTERVAL 0.10
#define ENOUGH_TO_TRIM 10

enum {
	WINNER,
	CONTROL,
	FIRST_BASELINE,
	CONTENDERS = FIRST_BASELINE + MOST_PLACEMENTS
};

struct trial {
	struct study *study;
	const struct function *winner;
	struct code code;
	u32 placement;
	double log_costs[CONTENDERS][PROCESSES];
	bool is_quiet[PROCESSES];
};

static int open_further_harness(struct study *study, u32 input_seed, u32 caller,
				struct harness **harness)
{
	struct harness_options options = study->options;

	options.backend = study->harness->backend->ops->name;
	options.calibration = &study->harness->calibration;
	options.layout_seed = random_next(&study->random) | 1;
	options.input_seed = input_seed;
	options.caller = caller;
	return harness_open(study->workload, &options, harness);
}

static int verify_on_input(struct trial *trial, u32 input_seed)
{
	struct race race = { trial->study };
	int err = open_further_harness(trial->study, input_seed, 0, &race.harness);

	race_enter(&race, trial->winner, &trial->code, trial->placement);
	err = err ?: race_sample(&race, 1);
	race_free(&race);
	harness_close(race.harness);
	return err;
}

static double median_of_all(const struct runner *runner)
{
	double *costs = xcalloc(runner->samples.count, sizeof(*costs)), median;

	for (size_t i = 0; i < runner->samples.count; i++)
		costs[i] = runner->samples.at[i].cost;
	numbers_sort(costs, runner->samples.count);
	median = numbers_quantile(costs, runner->samples.count, 0.5);
	free(costs);
	return median;
}

/* All contenders are judged alike: on quiet samples if each has enough, and otherwise on all. */
static void take_costs(struct trial *trial, const struct race *race, size_t process)
{
	u32 fewest = race_fewest_undisturbed(race);

	trial->is_quiet[process] = fewest >= RACE_FEWEST_SAMPLES;
	vec_for_each(runner, &race->runners)
		trial->log_costs[runner->number][process] =
			log(fewest >= ENOUGH_TO_TRIM   ? runner->estimate.cost
			    : trial->is_quiet[process] ? runner->estimate.median
						       : median_of_all(runner));
}

static int measure_in_process(struct trial *trial, size_t process, double seconds)
{
	struct study *study = trial->study;
	struct race race = { study, .phase = "confirm" };
	int err = open_further_harness(study, 0, process, &race.harness);

	race_enter(&race, trial->winner, &trial->code, trial->placement);
	race_enter(&race, NULL, &study->baseline, study->placements[0]);
	for (size_t i = 0; i < study->placement_count; i++)
		race_enter(&race, NULL, &study->baseline, study->placements[i]);
	err = err ?: race_sample(&race, race_affordable(&race, seconds));
	if (!err)
		take_costs(trial, &race, process);
	race_free(&race);
	harness_close(race.harness);
	return err;
}

static size_t count_quiet(const struct trial *trial)
{
	size_t count = 0;

	for (size_t i = 0; i < PROCESSES; i++)
		count += trial->is_quiet[i];
	return count;
}

/* A busy sibling changes the gain. Moves the quiet processes to the front, and counts them. */
static size_t set_aside_disturbed(struct trial *trial)
{
	size_t count = 0;

	for (size_t i = 0; i < PROCESSES; i++) {
		for (size_t j = 0; j < CONTENDERS && trial->is_quiet[i]; j++)
			SWAP(trial->log_costs[j][count], trial->log_costs[j][i]);
		count += trial->is_quiet[i];
	}
	return count;
}

static void judge(struct trial *trial, struct verdict *verdict)
{
	bool was_quiet = count_quiet(trial) >= PROCESSES / 2;
	size_t count = was_quiet ? set_aside_disturbed(trial) : PROCESSES;
	const struct study *study = trial->study;
	double ratios[PROCESSES], mean, margin, control;
	size_t rival = FIRST_BASELINE;

	/* Taking the lowest of these errs against the winner. */
	for (size_t i = FIRST_BASELINE; i < FIRST_BASELINE + study->placement_count; i++)
		if (numbers_mean(trial->log_costs[i], count) <
		    numbers_mean(trial->log_costs[rival], count))
			rival = i;
	for (size_t i = 0; i < count; i++)
		ratios[i] = trial->log_costs[WINNER][i] - trial->log_costs[rival][i];
	mean = numbers_mean(ratios, count);
	control = numbers_mean(trial->log_costs[CONTROL], count) -
		  numbers_mean(trial->log_costs[FIRST_BASELINE], count);
	margin = qt((1 + CONFIDENCE) / 2, (double)count - 1, true, false) *
			 numbers_deviation(ratios, count) / sqrt((double)count) +
		 fabs(control);
	*verdict =
		(struct verdict){ 1 - exp(mean), 1 - exp(mean + margin), 1 - exp(mean - margin),
				  1 - exp(control),
				  .baseline_placement = study->placements[rival - FIRST_BASELINE] };
	for (size_t i = FIRST_BASELINE; i < FIRST_BASELINE + study->placement_count; i++)
		verdict->placement_gain =
			fmax(verdict->placement_gain,
			     1 - exp(numbers_mean(trial->log_costs[rival], count) -
				     numbers_mean(trial->log_costs[i], count)));
	verdict->improved = verdict->gain_low > SMALLEST_GAIN;
	verdict->was_quiet = was_quiet;
	verdict->too_noisy =
		!verdict->improved &&
		(verdict->gain_high - verdict->gain_low > WIDEST_USEFUL_INTERVAL || !was_quiet);
}

int confirm_winner(struct study *study, const struct function *winner, u32 placement,
		   double seconds, struct verdict *verdict)
{
	struct trial trial = { study, winner, .placement = placement };
	double deadline = seconds_now() + RACE_OVERRUN * seconds;
	int err = 0;

	x86_layout(winner, &trial.code);
	for (u32 input = 1; input <= OTHER_INPUTS && !err; input++)
		err = verify_on_input(&trial, input + 1);
	for (size_t process = 0; process < PROCESSES && !err; process++)
		err = measure_in_process(&trial, process, seconds / PROCESSES);
	/* Those that fell into a slow spell are taken again, while there is time. */
	for (size_t i = 0; !err && count_quiet(&trial) < PROCESSES && seconds_now() < deadline; i++)
		if (!trial.is_quiet[i % PROCESSES])
			err = measure_in_process(&trial, i % PROCESSES, seconds / PROCESSES);
	if (!err)
		judge(&trial, verdict);
	code_free(&trial.code);
	return err;
}

double confirm_foresee_seconds(struct study *study, double seconds)
{
	double started = seconds_now(), sampling;
	struct harness *harness;

	if (open_further_harness(study, 0, 0, &harness) == 0)
		harness_close(harness);
	sampling = PROCESSES * CONTENDERS * RACE_FEWEST_SAMPLES *
		   study->harness->calibration.sample_seconds;
	return (seconds_now() - started) * (PROCESSES + OTHER_INPUTS) +
	       RACE_OVERRUN * fmax(seconds, sampling);
}

int confirm_record(struct study *study, const struct function *winner, u32 placement,
		   const struct verdict *verdict, json_t *members)
{
	const struct space *space = study->space;
	struct object *object =
		verdict->improved
			? emit_place(winner, variation_block(space, winner, space->hot_block),
				     placement)
			: emit_place(space->input, space->hot_block, verdict->baseline_placement);
	int err = recording_add_winner(study->log, object);

	object_free(object);
	json_object_update_new(
		members, json_pack("{sosososo sbsb siso}", "gain", json_figure(verdict->gain),
				   "gain_low", json_figure(verdict->gain_low), "gain_high",
				   json_figure(verdict->gain_high), "control",
				   json_figure(verdict->control), "improved", verdict->improved,
				   "too_noisy", verdict->too_noisy, "placement", placement,
				   "instructions", study_list_blocks(study, winner)));
	err = err ?: recording_add(study->log, "verdict", json_incref(members));
	json_decref(members);
	return err;
}
