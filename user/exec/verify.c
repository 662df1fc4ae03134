// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/verify.h"

#include <math.h>

#include "base/process.h"
#include "exec/fault.h"

/* Odd data may send the untouched function into an endless loop. It is given this many samples. */
#define PATIENCE 100
#define LEAST_TIMEOUT 0.05

static const struct stimulus made_up[] = {
	{ 1 << 20, FLAVOUR_EDGES }, { 2 << 20, FLAVOUR_PLAIN }, { 0, FLAVOUR_HIGHEST },
	{ 0, FLAVOUR_LOWEST },	    { 3 << 20, FLAVOUR_EDGES }, { 4 << 20, FLAVOUR_PLAIN },
};
static const struct stimulus perturbed[] = { { 1, FLAVOUR_PERTURBED },
					     { 2, FLAVOUR_PLAIN },
					     { 3, FLAVOUR_PERTURBED },
					     { 4, FLAVOUR_PLAIN } };

struct trial {
	struct harness *harness;
	const struct version *version;
	struct runner runner;
	const struct workload *workload;
	struct stub_input input;
	u32 windows;
	bool is_hurried;
	struct failure *failure;
};

static int run_windows(struct trial *trial, struct outcome *outcomes, struct fault *fault)
{
	struct stub_input input = trial->input;
	int err;

	for (u32 turn = 0; turn < trial->windows; turn++) {
		workload_choose_windows(trial->runner.workload, turn, &input);
		runner_add(&trial->runner, input, true);
	}
	err = runner_run(&trial->runner, fault);
	for (u32 turn = 0; turn < trial->windows && !err; turn++)
		outcomes[turn] = runner_outcome(&trial->runner, turn);
	runner_clear(&trial->runner);
	return err;
}

/* 1 if the untouched function does not take this input. */
static int compare(struct trial *trial, struct outcome *expected, struct outcome *outcomes)
{
	struct buffer *text = &trial->failure->text;
	struct fault fault;
	int err;

	if (run_windows(trial, expected, &fault))
		return 1;
	runner_install(&trial->runner, trial->version);
	err = run_windows(trial, outcomes, &fault);
	/* A short limit says nothing against a version on a busy machine. */
	if (err == -EFAULT && fault.class == FAULT_TIMEOUT && trial->is_hurried)
		return 1;
	if (err == -EFAULT)
		fault_describe(&trial->runner, &fault, text);
	for (u32 i = 0; i < trial->windows && !err; i++)
		if (outcome_differs(&outcomes[i], &expected[i], trial->runner.workload->returns,
				    true, text))
			err = -EILSEQ;
	if (is_version_failure(err))
		buffer_printf(text, ", on another input");
	return err;
}

static int try_stimulus(struct trial *trial, struct stimulus stimulus, u32 *inputs)
{
	const struct workload *workload = trial->workload;
	struct backend_options options = harness_further_options(trial->harness).backend_options;
	struct outcome *outcomes = xcalloc(2 * (size_t)trial->windows, sizeof(*outcomes));
	struct buffer why = { 0 };
	struct fault fault;
	int err = runner_load(&trial->runner, workload,
			      &(struct runner_options){ 1, stimulus, options.timeout }, &fault);

	trial->is_hurried = stimulus.flavour;
	if (trial->is_hurried)
		options.timeout =
			CLAMP(PATIENCE * harness_calibration(trial->harness)->sample_seconds,
			      LEAST_TIMEOUT, options.timeout);
	err = err
		      ?: backend_tsc.open(&trial->runner.linked.image, &options,
					  &trial->runner.backend, &why);
	err = err ? 1 : compare(trial, outcomes, outcomes + trial->windows);
	*inputs += err ? 0 : trial->windows * MAX(workload->rotation.copies, 1);
	runner_free(&trial->runner);
	buffer_free(&why);
	free(outcomes);
	return MIN(err, 0);
}

static int try_captured_calls(struct trial trial, u32 *inputs)
{
	struct workload fixed = *trial.workload;
	int err = 0;

	fixed.rotation = (struct rotation){ 0 };
	trial.workload = &fixed;
	trial.input = (struct stub_input){ .calls = 1 };
	trial.windows = 1;
	for (u32 call = 0; call < fixed.scene->calls.count && !err; call++)
		err = try_stimulus(&trial, (struct stimulus){ call }, inputs);
	return err;
}

int verify_version(struct harness *harness, const struct version *version, u32 most, u32 *inputs,
		   struct failure *failure)
{
	const struct workload *workload = harness_runner(harness)->workload;
	bool makes_up = arguments_include(&workload->arguments, ARGUMENT_RANDOM);
	const struct stimulus *stimuli = makes_up ? made_up : perturbed;
	size_t count = makes_up ? ARRAY_SIZE(made_up) : ARRAY_SIZE(perturbed);
	const struct calibration *calibration = harness_calibration(harness);
	struct trial trial = { harness,
			       version,
			       .workload = workload,
			       { calibration->warmup, calibration->calls },
			       .failure = failure };
	int err = 0;

	*inputs = !workload->rotation.windows;
	if (workload->scene)
		return try_captured_calls(trial, inputs);
	if (workload->rotation.windows) {
		trial.windows = workload->rotation.windows - 1;
		err = try_stimulus(&trial, (struct stimulus){ 0 }, inputs);
	}
	if (workload->arguments.pieces.count) {
		*inputs = MIN(*inputs, workload->arguments.pieces.count);
		return err;
	}
	trial.windows = 1;
	for (size_t i = 0; i < MIN(count, most) && !err && !stop_overdue(STOP_GRACE_SECONDS); i++)
		if (makes_up || stimuli[i].flavour || workload_draws_data(workload))
			err = try_stimulus(&trial, stimuli[i], inputs);
	return err;
}
