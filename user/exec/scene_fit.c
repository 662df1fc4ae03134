// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/scene_fit.h"

#include <math.h>

#include "base/numbers.h"
#include "exec/calibrate.h"
#include "exec/fault.h"
#include "exec/runner.h"
#include "target/machine.h"

/* Every sample restores what any call writes, so only calls with this many pages are timed. */
#define TIMED_BYTES ((u64)48 << 20)
#define FEWEST_TIMED 2
/* A call that costs less than this part of the mean would add only noise. */
#define LEAST_WEIGHT 0.1
#define EVEN_WEIGHTS 1.05
#define MOST_ROUNDS 15
#define WEIGHING_SECONDS 0.3
/* A call may be repeated on what it left if that costs the same, but for filling the pipeline. */
#define CHANGED_COST_SHARE 0.15
#define CHANGED_COST_TICKS 200

struct fitter {
	struct scene *scene;
	struct workload workload; /* a copy that owns nothing */
	const struct backend_options *options;
	struct runner runner;
	struct buffer why; /* the latest call was left out */
};

static bool start(struct fitter *fitter, struct stimulus stimulus)
{
	struct fault fault;
	int err;

	buffer_truncate(&fitter->why, 0);
	runner_free(&fitter->runner);
	err = runner_load(&fitter->runner, &fitter->workload,
			  &(struct runner_options){ .stimulus = stimulus }, &fault);
	err = err
		      ?: backend_tsc.open(&fitter->runner.linked.image, fitter->options,
					  &fitter->runner.backend, &fitter->why);
	if (err)
		buffer_printf(&fitter->why,
			      err == -EEXIST
				      ? "; ordo itself lies at the program's addresses, as it "
					"does unless kernel.randomize_va_space is 2"
				      : "its image cannot be made");
	return !err;
}

static bool run(struct fitter *fitter)
{
	struct fault fault;
	int err = runner_run(&fitter->runner, &fault);

	if (err == -EFAULT)
		fault_describe(&fitter->runner, &fault, &fitter->why);
	return !err;
}

static bool replays(struct fitter *fitter, u32 index)
{
	const struct captured_call *call = fitter->scene->calls.at[index].captured;
	enum value_type type = fitter->workload.returns;
	struct outcome outcome;
	struct stub_result result;

	if (!start(fitter, (struct stimulus){ index }))
		return false;
	runner_add(&fitter->runner, (struct stub_input){ .calls = 1 }, true);
	if (!run(fitter))
		return false;
	outcome = runner_outcome(&fitter->runner, 0);
	result = outcome_mask_result(thread_describe_result(&call->result), type);
	result.preserved = outcome.result.preserved;
	if (outcome.digest != scene_expected_digest(call))
		buffer_printf(&fitter->why, "writes something else than in the program");
	else if (type && type < TYPE_F80 && memcmp(&result, &outcome.result, sizeof(result)) != 0)
		buffer_printf(&fitter->why, "gives another result than in the program");
	return !fitter->why.size;
}

static void keep_replaying(struct fitter *fitter)
{
	struct scene *scene = fitter->scene;
	size_t kept = 0;

	for (u32 i = 0; i < scene->calls.count; i++)
		if (replays(fitter, i))
			scene->calls.at[kept++] = scene->calls.at[i];
	scene->calls.count = kept;
}

static void time_no_more(struct scene *scene, size_t index)
{
	struct scene_call call = scene->calls.at[index];

	scene->timed--;
	memmove(&scene->calls.at[index], &scene->calls.at[index + 1],
		(scene->timed - index) * sizeof(call));
	scene->calls.at[scene->timed] = call;
}

/* Drops every other one, so that the rest stay spread over the run. */
static void limit_pages(struct scene *scene)
{
	scene->timed = scene->calls.count;
	for (size_t next = 1; scene->timed > FEWEST_TIMED;
	     next = next + 1 < scene->timed ? next + 1 : 1) {
		u64 bytes = 0;

		for (size_t i = 0; i < scene->timed; i++)
			bytes += captured_call_bytes(scene->calls.at[i].captured);
		if (bytes <= TIMED_BYTES)
			break;
		time_no_more(scene, next);
	}
}

static double ticks_of(const struct runner *runner, size_t job)
{
	struct stub_output output = runner_output(runner, job);

	return (double)(output.end - output.start);
}

/* Gives each timed call its ticks as its weight, and returns their mean; NaN if one fails. */
static double weigh(struct fitter *fitter, u64 repeats)
{
	struct scene *scene = fitter->scene;
	double deadline = seconds_now() + WEIGHING_SECONDS, sum = 0;
	size_t rounds = 0, stride = scene->timed + 1;
	struct runner *runner = &fitter->runner;
	double *ticks;

	fitter->workload.rotation = (struct rotation){ stride, 1 };
	if (!start(fitter, (struct stimulus){ 0 }))
		return NAN;
	ticks = xcalloc(stride * MOST_ROUNDS, sizeof(*ticks));
	for (; rounds < MOST_ROUNDS && (rounds < 2 || seconds_now() < deadline); rounds++) {
		for (size_t i = 0; i < stride; i++) {
			struct stub_input input = { 1, i < scene->timed ? repeats : 0 };

			workload_choose_windows(&fitter->workload, i, &input);
			runner_add(runner, input, false);
		}
		sum = run(fitter) ? sum : NAN;
		for (size_t i = 0; i < stride && !isnan(sum); i++)
			ticks[i * MOST_ROUNDS + rounds] = ticks_of(runner, i);
		runner_clear(runner);
		if (isnan(sum))
			break;
	}
	for (size_t i = stride; i-- && !isnan(sum);) {
		double *own = &ticks[i * MOST_ROUNDS];

		numbers_sort(own, rounds);
		own[0] = numbers_quantile(own, rounds, 0.25);
		if (i == scene->timed)
			continue;
		scene->calls.at[i].weight =
			fmax(own[0] - ticks[scene->timed * MOST_ROUNDS], 1) / (double)repeats;
		sum += scene->calls.at[i].weight;
	}
	free(ticks);
	return sum / (double)scene->timed;
}

static bool choose_sample_size(struct fitter *fitter)
{
	struct scene *scene = fitter->scene;
	double started = seconds_now(), once, seconds;
	u64 first_tick = machine_ticks();

	once = weigh(fitter, 1);
	if (isnan(once))
		return false;
	seconds = once * (seconds_now() - started) / (double)(machine_ticks() - first_tick);
	scene->repeats = (u64)fmax(round(SAMPLE_SECONDS / seconds), 1);
	if (scene->repeats > 1 && !(fabs(weigh(fitter, scene->repeats) - once) <
				    CHANGED_COST_SHARE * once + CHANGED_COST_TICKS)) {
		scene->repeats = 1;
		once = weigh(fitter, 1);
	}
	scene->warmup = seconds < LONG_CALL_SECONDS ? (scene->repeats + 4) / 5 : 0;
	return !isnan(once);
}

static double mean_weight(const struct scene *scene)
{
	double sum = 0;

	for (size_t i = 0; i < scene->timed; i++)
		sum += scene->calls.at[i].weight;
	return sum / (double)scene->timed;
}

static void settle_weights(struct scene *scene)
{
	double mean = mean_weight(scene), least = INFINITY, most = 0;

	for (size_t i = scene->timed; i--;)
		if (scene->calls.at[i].weight < LEAST_WEIGHT * mean)
			time_no_more(scene, i);
	mean = mean_weight(scene);
	for (size_t i = 0; i < scene->timed; i++) {
		least = fmin(least, scene->calls.at[i].weight);
		most = fmax(most, scene->calls.at[i].weight);
	}
	for (size_t i = 0; i < scene->timed; i++)
		scene->calls.at[i].weight =
			most < EVEN_WEIGHTS * least ? 1 : scene->calls.at[i].weight / mean;
}

/* They go to the search and to the confirmation by turns. */
static void hold_out(struct scene *scene)
{
	struct scene_call *in_time = xmemdup(scene->calls.at, scene->timed * sizeof(*in_time));

	scene->searched = (scene->timed + 1) / 2;
	for (size_t i = 0; i < scene->timed; i++)
		scene->calls.at[i / 2 + i % 2 * scene->searched] = in_time[i];
	free(in_time);
}

static int fit(struct fitter *fitter)
{
	struct scene *scene = fitter->scene;

	keep_replaying(fitter);
	limit_pages(scene);
	if (!scene->timed || !choose_sample_size(fitter))
		return fail(
			ECANCELED,
			"'%s' does not replay its captured calls: %s. If its source has changed, "
			"build and record the program again",
			fitter->workload.function->name, buffer_text(&fitter->why));
	settle_weights(scene);
	hold_out(scene);
	return 0;
}

int scene_fit(struct workload *workload, const struct backend_options *options)
{
	struct fitter fitter = { workload->scene, *workload, options };
	int err;

	fitter.workload.rotation = (struct rotation){ 0 };
	err = workload->scene->searched ? 0 : fit(&fitter);
	workload->rotation = (struct rotation){ workload->scene->searched + 1, 1 };
	runner_free(&fitter.runner);
	buffer_free(&fitter.why);
	return err;
}
