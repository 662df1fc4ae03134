// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/data_choice.h"

#include <math.h>

#include "base/numbers.h"
#include "exec/probe.h"
#include "exec/scene_fit.h"
#include "timing/sampler.h"

#define PROBE_SECONDS 0.012
#define FEWEST_PROBE_SAMPLES 3
/* A first call is a little colder than later ones, whatever its data. */
#define CHANGED_COST_RATIO 1.15
#define CHANGED_COST_CYCLES 100
#define LATER_CALL 3
#define LEARNED_COST_RATIO 1.05

/* The copies of the buffers stay in the first-level cache, as one input would. */
#define WINDOW_BYTES ((u64)24 << 10)
#define LARGEST_GIVEN_WINDOW ((u64)1 << 20)
/* With as many, the calls between two visits to an input mispredict some 100,000 branches. */
#define WINDOWS 64
#define POOL_BYTES ((u64)4 << 20)
#define USERS_WINDOWS 256
#define USERS_POOL_BYTES ((u64)32 << 20)
#define POOL_SECONDS 0.03 /* for a sample of each */
#define SLOWEST_REFILL 20 /* times a sample without it */
#define LEARNABLE_BYTES ((u64)64 << 10)

#define WEIGHING_SAMPLES 5
#define UNEVEN_WINDOWS 1.1

/* Returns the state in which all have results, or CORE_STATES if the kernel failed. */
static enum core_state run_probes(struct probe *probes, size_t count, u32 samples,
				  struct result *results)
{
	struct sampler *sampler = sampler_create(&probes->calibration, NULL, 1);
	struct entrant *entrants = xcalloc(count, sizeof(*entrants));
	struct experiment experiment = { .count = count, .entrants = entrants, .results = results };
	int err;

	samples = samples
			  ?: MAX(sampler_affordable(sampler, count, PROBE_SECONDS),
				 FEWEST_PROBE_SAMPLES);
	for (size_t i = 0; i < count; i++)
		entrants[i].instrument = &probes[i].instrument;
	err = sampler_run(sampler, &experiment,
			  (struct stopping_rule){ samples, CORE_QUIET, 2, .together = true,
						  .enough = (samples + 1) / 2 });
	sampler_free(sampler);
	free(entrants);
	return err ? CORE_STATES : results_common_state(results, count, (samples + 3) / 4);
}

/* The first's cost and the second's; NaN if the kernel failed. */
static void compare_probes(struct probe first, struct probe second, double costs[2])
{
	struct probe probes[] = { first, second };
	struct result results[ARRAY_SIZE(probes)];
	enum core_state state = run_probes(probes, ARRAY_SIZE(probes), 0, results);

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		costs[i] = state == CORE_STATES ? NAN : results[i].in[state].median;
}

static bool changes_own_input(struct harness *harness)
{
	struct calibration first = *harness_calibration(harness), later = first;
	double costs[2];

	later.warmup = MIN(first.calls + first.warmup - 1, LATER_CALL);
	first.warmup = 0;
	first.calls = later.calls = 1;
	if (!harness_first_outcome(harness)->digest || !later.warmup)
		return false;
	compare_probes(probe_make(harness_runner(harness), first, 0),
		       probe_make(harness_runner(harness), later, 0), costs);
	return fabs(costs[0] - costs[1]) > CHANGED_COST_CYCLES &&
	       fmax(costs[0], costs[1]) > CHANGED_COST_RATIO * fmin(costs[0], costs[1]);
}

static u64 window_bytes(const struct workload *workload, struct rotation rotation)
{
	struct input_data data = workload_data(workload);
	u64 bytes = 0;

	data.rotation = rotation;
	vec_for_each(argument, &workload->arguments.list)
		bytes += input_data_refill_bytes(&data, argument);
	return bytes;
}

static bool is_refilled_whole(const struct workload *workload)
{
	vec_for_each(argument, &workload->arguments.list)
		if (argument->size > INPUT_HEAD_BYTES)
			return false;
	return true;
}

/* Otherwise inputs that cost alike may only show that the kernel reads where they agree. */
static bool is_varied_whole(const struct workload *workload)
{
	vec_for_each(argument, &workload->arguments.list)
		if (argument->kind >= ARGUMENT_RANDOM && argument->size > INPUT_HEAD_BYTES)
			return false;
	return true;
}

static bool can_vary(const struct workload *workload, struct rotation rotation)
{
	return arguments_include(&workload->arguments, ARGUMENT_RANDOM) ||
	       workload->arguments.pieces.count ||
	       (rotation.prepares && workload_draws_data(workload));
}

/* Gives the size of its samples too. */
static struct rotation plan_rotation(const struct workload *workload, struct harness *harness,
				     bool changes_input, struct sample_size *size)
{
	const struct calibration *calibration = harness_calibration(harness);
	bool is_users = workload->arguments.pieces.count;
	bool reaches_libc = !equals(harness_backend(harness), backend_kmod.name) ||
			    !harness_runner(harness)->linked.image.imports.count;
	struct rotation rotation = { 1, 2,
				     workload->prepare.object && reaches_libc &&
					     (changes_input || workload_draws_data(workload)) };
	u64 input_bytes = window_bytes(workload, rotation) / 2 ?: 1, windows;

	if (rotation.prepares || !is_refilled_whole(workload))
		rotation.copies = 1;
	else if (size->calls)
		rotation.copies =
			size->calls <= LARGEST_GIVEN_WINDOW / input_bytes ? size->calls : 1;
	else
		rotation.copies = CLAMP(WINDOW_BYTES / input_bytes, 1, calibration->calls);
	windows = (is_users ? USERS_POOL_BYTES : POOL_BYTES) /
		  (window_bytes(workload, rotation) ?: 1);
	windows = MIN(windows,
		      (u64)((is_users ? 10 : 1) * POOL_SECONDS / calibration->sample_seconds));
	rotation.windows = 1 + (can_vary(workload, rotation)
					? CLAMP(windows, 2, is_users ? USERS_WINDOWS : WINDOWS)
					: 1);
	size->calls = size->calls ?: rotation.copies;
	size->warmup = changes_input && !is_refilled_whole(workload) ? 0 : (s64)calibration->warmup;
	if (rotation.copies > 1 || size->calls == 1)
		size->warmup = MIN(size->warmup, (s64)(size->calls + 4) / 5);
	return rotation;
}

/* Whether two windows leave different things behind, and how long a refill makes a sample. */
static bool windows_differ(struct runner *runner, double *seconds)
{
	struct stub_input input = { .calls = 1 };
	struct outcome outcomes[2];
	struct fault fault;
	int err = 0;

	for (u64 turn = 0; turn < ARRAY_SIZE(outcomes) && !err; turn++) {
		double started = seconds_now();

		workload_choose_windows(runner->workload, turn, &input);
		runner_add(runner, input, true);
		err = runner_run(runner, &fault);
		*seconds = err ? INFINITY : seconds_now() - started;
		outcomes[turn] = err ? (struct outcome){ 0 } : runner_outcome(runner, 0);
		runner_clear(runner);
	}
	return !err && memcmp(&outcomes[0], &outcomes[1], sizeof(*outcomes)) != 0;
}

enum finding {
	ROTATION_FAILS,	  /* the kernel does not take it, or refilling is too slow */
	ROTATION_REPEATS, /* it restores the input, but brings no other */
	ROTATION_COSTS_ALIKE,
	ROTATION_COSTS_MORE,
};

static enum finding probe_rotation(struct runner *runner, struct calibration calibration)
{
	double seconds, costs[2];
	bool differ = windows_differ(runner, &seconds);
	u32 windows = runner->workload->rotation.windows;

	if (seconds > fmax(SLOWEST_REFILL * calibration.sample_seconds, PROBE_SECONDS))
		return ROTATION_FAILS;
	compare_probes(probe_make(runner, calibration, 0),
		       probe_make(runner, calibration, PROBE_ROTATES), costs);
	/* An input that the kernel does not take must show here, and not in the middle of a run. */
	if (isnan(costs[1]) ||
	    run_probes((struct probe[]){ probe_make(runner, calibration, PROBE_ROTATES) }, 1,
		       windows, &(struct result){ 0 }) == CORE_STATES)
		return ROTATION_FAILS;
	return !differ					  ? ROTATION_REPEATS
	       : costs[1] > LEARNED_COST_RATIO * costs[0] ? ROTATION_COSTS_MORE
							  : ROTATION_COSTS_ALIKE;
}

static enum finding try_rotation(const struct workload *trial, struct harness *harness,
				 struct sample_size size)
{
	struct backend_options options = harness_further_options(harness).backend_options;
	struct calibration calibration = *harness_calibration(harness);
	enum finding finding = ROTATION_FAILS;
	struct buffer why = { 0 };
	struct runner runner;
	struct fault fault;

	calibration.calls = size.calls;
	calibration.warmup = size.warmup;
	if (!runner_load(&runner, trial, &(struct runner_options){ .timeout = options.timeout },
			 &fault) &&
	    !backend_tsc.open(&runner.linked.image, &options, &runner.backend, &why))
		finding = probe_rotation(&runner, calibration);
	runner_free(&runner);
	buffer_free(&why);
	return finding;
}

/* Reading the flags without writing them, it is no link of a carry chain. */
static bool selects_in_loop(const struct function *function)
{
	vec_for_each(block, &function->blocks)
		vec_for_each(insn, &block->insns)
			if (block->loop_depth && insn->flow == FLOW_NEXT &&
			    (insn->reads & ANY_FLAG) && !(insn->writes & ANY_FLAG))
				return true;
	return false;
}

/* Then it shows nothing that all inputs cost the baseline the same. */
static bool rivals_may_learn(const struct workload *workload, const struct data_choice *choice)
{
	return choice->has_rivals && selects_in_loop(workload->function);
}

/* Returns whether the workload now rotates. Then the harness is closed, and `size` is its own. */
static bool adopt_rotation(struct workload *workload, struct data_choice *choice,
			   struct harness **harness, struct sample_size *size)
{
	bool is_required = workload->arguments.pieces.count;
	bool is_wanted = is_required || choice->mode == DATA_FRESH || choice->changes_input;
	const struct calibration *calibration = harness_calibration(*harness);
	struct sample_size own = *size;
	struct rotation rotation = plan_rotation(workload, *harness, choice->changes_input, &own);
	struct workload trial = *workload;
	enum finding finding = ROTATION_FAILS;

	choice->was_tried =
		calibration->sample_seconds / (double)calibration->calls > LONG_CALL_SECONDS;
	if (!is_wanted && (choice->was_tried || !can_vary(workload, rotation)))
		return false;
	trial.stub = NULL;
	if ((rotation.prepares || window_bytes(workload, rotation)) &&
	    !workload_rotate(&trial, rotation))
		finding = is_required ? ROTATION_COSTS_MORE : try_rotation(&trial, *harness, own);
	choice->was_tried |= finding == ROTATION_COSTS_MORE ||
			     (finding == ROTATION_COSTS_ALIKE && is_varied_whole(workload));
	if (finding == ROTATION_COSTS_MORE || (is_wanted && finding != ROTATION_FAILS) ||
	    (finding == ROTATION_COSTS_ALIKE && rivals_may_learn(workload, choice))) {
		harness_close(*harness);
		*harness = NULL;
		workload->rotation = rotation;
		SWAP(workload->stub, trial.stub);
		*size = own;
	}
	object_free(trial.stub);
	return !*harness;
}

static int open_on_scene(struct workload *workload, struct harness_options options,
			 struct harness **harness)
{
	int err = scene_fit(workload, &options.backend_options);

	options.size =
		(struct sample_size){ workload->scene->repeats, (s64)workload->scene->warmup };
	return err ?: harness_open(workload, &options, harness);
}

int data_choose(struct workload *workload, const struct harness_options *options,
		struct data_choice *choice, struct harness **harness)
{
	struct harness_options again = *options;
	int err;

	if (workload->scene)
		return open_on_scene(workload, again, harness);
	err = harness_open(workload, options, harness);
	if (err)
		return err;
	choice->changes_input = changes_own_input(*harness);
	again.backend = harness_backend(*harness);
	again.is_repeat = true;
	if (choice->mode == DATA_FIXED)
		return 0;
	if (!adopt_rotation(workload, choice, harness, &again.size)) {
		if (!choice->changes_input || options->size.calls)
			return 0;
		/* Each sample starts from the snapshot, so its first call has the right input. */
		harness_close(*harness);
		again.size = (struct sample_size){ 1 };
	}
	err = harness_open(workload, &again, harness);
	if (!err)
		data_weigh(workload, *harness);
	return err;
}

void data_weigh(struct workload *workload, struct harness *harness)
{
	size_t count = MAX(workload->rotation.windows, 1) - 1;
	struct probe *probes = xcalloc(count, sizeof(*probes));
	struct result *results = xcalloc(count, sizeof(*results));
	double *weights = xcalloc(count + 1, sizeof(*weights)), *sorted;
	enum core_state state = CORE_STATES;

	for (size_t i = 0; i < count; i++)
		probes[i] =
			probe_make(harness_runner(harness), *harness_calibration(harness), i + 1);
	if (count > 1)
		state = run_probes(probes, count,
				   harness_calibration(harness)->warmup ? WEIGHING_SAMPLES : 1,
				   results);
	for (size_t i = 0; i < count && state != CORE_STATES; i++)
		weights[i + 1] = results[i].in[state].median;
	sorted = xmemdup(weights + 1, count * sizeof(*sorted));
	numbers_sort(sorted, count);
	if (state != CORE_STATES && sorted[0] > 0 &&
	    sorted[count - 1] > UNEVEN_WINDOWS * sorted[0] &&
	    (state != CORE_ANY || workload->arguments.pieces.count)) {
		for (size_t i = 1; i <= count; i++)
			weights[i] /= numbers_mean(sorted, count);
		SWAP(workload->window_weights, weights);
	}
	free(probes);
	free(results);
	free(weights);
	free(sorted);
}

static char *describe_rotation(const struct workload *workload, struct words *caveats)
{
	const struct arguments *arguments = &workload->arguments;
	u64 inputs = (u64)(workload->rotation.windows - 1) * workload->rotation.copies, bytes = 0;

	if (!arguments->pieces.count)
		return can_vary(workload, workload->rotation)
			       ? xasprintf("fresh input for each call, out of %" PRIu64, inputs)
			       : xstrdup("one input, restored for each call");
	vec_for_each(piece, &arguments->pieces)
		bytes += piece->size;
	if (bytes < LEARNABLE_BYTES && function_may_branch_on_data(workload->function))
		words_add(caveats, "--inputs has so little data that the branch predictor may have "
				   "learned it; give 64 KiB or more");
	return xasprintf("fresh input for each call: %" PRIu64 " of the %zu in your %zu file%s",
			 MIN(inputs, arguments->pieces.count), arguments->pieces.count,
			 arguments->input_files, arguments->input_files == 1 ? "" : "s");
}

static char *describe_scene(const struct workload *workload, struct words *caveats)
{
	const struct scene *scene = workload->scene;

	if (scene->timed == scene->searched)
		words_add(caveats, "only one call could be timed, so the search has seen it");
	if (scene->warmup && function_may_branch_on_data(workload->function))
		words_add(caveats, "the calls are few and short, so the branch predictor may have "
				   "learned them; only the program itself can show the gain");
	return xasprintf("captured calls: %zu for the search, and %zu more for the claim",
			 scene->searched, scene->timed - scene->searched);
}

char *data_describe(const struct workload *workload, const struct calibration *calibration,
		    const struct data_choice *choice, struct words *caveats)
{
	bool is_first_call = calibration->calls == 1 && !calibration->warmup;
	bool is_refilled =
		workload->rotation.windows && calibration->calls <= workload->rotation.copies;

	if (workload->scene)
		return describe_scene(workload, caveats);
	if (choice->changes_input && !is_first_call && !is_refilled)
		words_add(caveats,
			  "the kernel changes its own input, and was timed on what its first "
			  "call had left; leave out --data fixed and --calls");
	if (!choice->was_tried &&
	    (function_may_branch_on_data(workload->function) || rivals_may_learn(workload, choice)))
		words_add(
			caveats,
			choice->mode == DATA_FIXED
				? "one input was repeated, so the branch predictor may have learned it"
			: !is_varied_whole(workload)
				? "only the first 256 KiB of a buffer differ between inputs, so the "
				  "branch predictor may have learned the rest; give data with --inputs"
				: "ordo cannot vary this kernel's data, so the branch predictor may "
				  "have learned it; pass the data with --args or --inputs, or let "
				  "prepare draw it with rand()");
	if (workload->rotation.windows)
		return describe_rotation(workload, caveats);
	return xstrdup(is_first_call	   ? "one input, restored for each call"
		       : choice->was_tried ? "one input, as others cost the same"
					   : "one input");
}
