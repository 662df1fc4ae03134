// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/harness.h"

#include <math.h>

#include "exec/fault.h"
#include "exec/readings.h"
#include "target/detector.h"

struct harness {
	struct instrument instrument;
	struct harness_options options;
	struct runner runner;
	struct counting counting;
	struct calibration calibration;
	struct outcome first;
	struct outcome *expected; /* of a sample, by its window */
	VEC(u64) windows;	  /* of the queued samples */
	u64 turn, retakes;
};

const struct backend_ops *const harness_backends[] = { &backend_kmod, &backend_perf, &backend_tsc,
						       NULL };

static const char *entry_name(const struct harness *harness)
{
	return callable_name(harness->runner.workload->entry);
}

static struct stub_input sample_input(const struct harness *harness, u64 turn)
{
	struct stub_input input = { harness->calibration.warmup, harness->calibration.calls };

	workload_choose_windows(harness->runner.workload, turn, &input);
	return input;
}

/*
 * Runs the untouched program twice, since nothing can be verified against a moving target. Gives
 * the ticks of the faster run.
 */
static int take_reference(struct harness *harness, struct stub_input input, struct outcome *outcome,
			  double *ticks, struct fault *fault)
{
	struct runner *runner = &harness->runner;
	struct stub_output outputs[2];
	struct outcome again;
	int err;

	runner_add(runner, input, true);
	runner_add(runner, input, true);
	err = runner_run(runner, fault);
	if (err)
		return err;
	*outcome = runner_outcome(runner, 0);
	again = runner_outcome(runner, 1);
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		outputs[i] = runner_output(runner, i);
	*ticks = (double)MIN(outputs[0].end - outputs[0].start, outputs[1].end - outputs[1].start);
	runner_clear(runner);
	if (memcmp(outcome, &again, sizeof(again)) != 0)
		return fail(ECANCELED,
			    "'%s' %s each time it starts from the same data, so no schedule can be "
			    "verified; keep clocks, rand() and uninitialised variables out of it%s",
			    entry_name(harness),
			    outcome->digest != again.digest ? "writes different values"
							    : "gives a different result",
			    runner->workload->returns ? "" : ", and give its type with --returns");
	return 0;
}

static int take_sample_references(struct harness *harness, struct fault *fault)
{
	u32 windows = harness->runner.workload->rotation.windows;
	double ticks;
	int err = 0;

	harness->expected[0] = harness->first;
	if (!windows && harness->calibration.calls == 1 && !harness->calibration.warmup)
		return 0;
	for (u32 turn = 0; turn < MAX(windows, 1) && !err; turn++) {
		struct stub_input input = sample_input(harness, turn);

		err = take_reference(harness, input, &harness->expected[input.window], &ticks,
				     fault);
	}
	return err;
}

static int start_up(struct harness *harness, struct fault *fault)
{
	const struct counting *counting = &harness->counting;
	struct calibration *calibration = &harness->calibration;
	double ticks;
	int err = take_reference(harness, (struct stub_input){ .calls = 1 }, &harness->first,
				 &ticks, fault);

	if (err)
		return err;
	if (harness->options.calibration) {
		*calibration = *harness->options.calibration;
	} else {
		err = calibrate(&harness->runner, harness->options.size, ticks, calibration, fault);
		calibration->sample_seconds *= (double)counting->passes.count;
		calibration->counts_cycles = !counting->cycles_refusal;
		calibration->cycle_overhead = (double)counting->passes.at->overheads[0];
		calibration->has_neighbour = harness->options.has_neighbour;
	}
	return err ?: take_sample_references(harness, fault);
}

static int report_lost_counter(const struct batch *batch)
{
	struct buffer why = { 0 };

	event_explain(batch->events, batch->refusal, &why);
	notice("the counters have stopped: %s", buffer_text(&why));
	buffer_free(&why);
	return -EBUSY;
}

/* Costs keep their unit throughout a run, and without cycles or events perf is only tsc. */
static int start_counting(struct harness *harness, struct buffer *why)
{
	const struct harness_options *options = &harness->options;
	const struct backend_ops *ops = harness->runner.backend->ops;
	bool wants_cycles =
		options->calibration ? options->calibration->counts_cycles : ops != &backend_tsc;
	bool needs_cycles = options->calibration
				    ? wants_cycles
				    : ops == &backend_perf && !options->backend && !options->events;
	struct event cycles = event_cycles(&harness->counting.pmu);
	int err = counting_plan(&harness->counting, &harness->runner,
				wants_cycles && ops != &backend_tsc, why);

	if (err || !needs_cycles || !harness->counting.cycles_refusal)
		return err;
	buffer_printf(why, "cannot count cycles: ");
	event_explain(&cycles, harness->counting.cycles_refusal, why);
	return -ENODEV;
}

/* -ENODEV means that this backend cannot do it, for a reason that is appended to `why`. */
static int start_backend(struct harness *harness, struct buffer *why)
{
	const struct runner *runner = &harness->runner;
	bool can_fall_back = (!harness->options.backend || harness->options.why) &&
			     runner->backend->ops == &backend_kmod;
	struct fault fault = { 0 };
	int err = start_counting(harness, why) ?: start_up(harness, &fault);

	if (err != -EFAULT)
		return err == -ENODATA ? report_lost_counter(&runner->batch) : err;
	if (!can_fall_back ||
	    (fault.class != FAULT_TIMEOUT && !fault_import(&runner->linked, &fault)))
		return fault_report(runner, entry_name(harness), &fault);
	buffer_printf(why, "the kernel ");
	fault_describe(runner, &fault, why);
	return -ENODEV;
}

static int try_backend(struct harness *harness, const struct backend_ops *ops, struct buffer *why)
{
	struct runner *runner = &harness->runner;
	int err;

	if (ops->open(&runner->linked.image, &harness->options.backend_options, &runner->backend,
		      why))
		return -ENODEV;
	err = start_backend(harness, why);
	if (err == -ENODEV) {
		ops->close(runner->backend);
		runner->backend = NULL;
		runner_clear(runner);
	}
	return err;
}

static int choose_backend(struct harness *harness)
{
	const char *wanted = harness->options.backend;
	struct buffer own = { 0 }, *why = harness->options.why ?: &own;
	int err = -ENODEV;

	for (const struct backend_ops *const *ops = harness_backends; *ops && err == -ENODEV;
	     ops++) {
		size_t known = why->size;

		if (wanted ? !equals(wanted, (*ops)->name)
			   : *ops == &backend_tsc && harness->options.events)
			continue;
		if (why == &own || !wanted)
			buffer_printf(why, "\n  %s: ", (*ops)->name);
		err = try_backend(harness, *ops, why);
		if (err != -ENODEV)
			buffer_truncate(why, known);
	}
	if (err == -ENODEV && why == &own && wanted)
		notice("cannot use the %s backend:%s", wanted, buffer_text(why));
	else if (err == -ENODEV && why == &own)
		notice("no backend can do this:%s", buffer_text(why));
	else if (!err && !wanted)
		notice("using the %s backend, the quietest that works here%s",
		       harness_backend(harness), buffer_text(why));
	buffer_free(&own);
	return err;
}

static void queue(struct instrument *instrument, struct request request)
{
	struct harness *harness = (struct harness *)instrument;
	struct stub_input input = sample_input(harness, harness->turn++);

	input.caller = request.caller % STUB_CALLERS;
	runner_install(&harness->runner, request.version);
	runner_add(&harness->runner, input, request.checks_memory);
	vec_push(&harness->windows, input.window);
}

/* The first pass gives the cost. */
static void add_reading(struct harness *harness, size_t job, const struct stub_output *output,
			struct readings *readings)
{
	const struct calibration *calibration = &harness->calibration;
	const struct batch *batch = &harness->runner.batch;
	struct reading *reading = readings_add(readings, calibration, output);

	reading->is_counted = calibration->counts_cycles;
	if (reading->is_counted)
		reading->cost = fmax((double)batch->counts.at[job * batch->event_count] -
					     calibration->cycle_overhead,
				     1) /
				(double)calibration->calls;
	reading->cost /= workload_window_weight(harness->runner.workload, harness->windows.at[job]);
}

static int collect_pass(struct harness *harness, const struct pass *pass, struct readings *readings,
			struct failure *failure)
{
	const struct runner *runner = &harness->runner;

	for (size_t job = 0; job < harness->windows.count; job++) {
		struct stub_output output = runner_output(runner, job);
		struct outcome outcome = runner_outcome(runner, job);

		failure->index = job;
		if (outcome_differs(&outcome, &harness->expected[harness->windows.at[job]],
				    runner->workload->returns,
				    runner->batch.jobs.at[job].wants_digest, &failure->text))
			return -EILSEQ;
		if (pass == harness->counting.passes.at)
			add_reading(harness, job, &output, readings);
		readings_note_pass(readings, job, &harness->calibration, &output);
		counting_collect(&harness->counting, pass, &runner->batch, job, readings);
		harness->retakes += runner->batch.jobs.at[job].retakes;
	}
	return 0;
}

static int run_pass(struct harness *harness, const struct pass *pass, struct readings *readings,
		    struct failure *failure)
{
	struct runner *runner = &harness->runner;
	struct fault fault;
	int err = pass == harness->counting.passes.at ? 0 : runner_rewind(runner, &fault);

	counting_select(pass, &runner->batch);
	err = err ?: runner_run(runner, &fault);
	if (err == -EFAULT) {
		failure->index = MIN(fault.job, harness->windows.count - 1);
		fault_describe(runner, &fault, &failure->text);
	}
	if (err == -ENODATA)
		return report_lost_counter(&runner->batch);
	return err ?: collect_pass(harness, pass, readings, failure);
}

static int run(struct instrument *instrument, struct readings *readings, struct failure *failure)
{
	struct harness *harness = (struct harness *)instrument;
	int err = 0;

	readings->event_count = harness->counting.list.columns.count;
	vec_for_each(pass, &harness->counting.passes)
		err = err ?: run_pass(harness, pass, readings, failure);
	harness->windows.count = 0;
	runner_clear(&harness->runner);
	return err;
}

static int load(struct harness *harness, const struct workload *workload)
{
	const struct harness_options *options = &harness->options;
	struct fault fault;
	int err = runner_load(&harness->runner, workload,
			      &(struct runner_options){ options->layout_seed,
							.timeout = options->backend_options.timeout,
							.shows_output = !options->is_repeat },
			      &fault);

	return err == -EFAULT ? fault_report(&harness->runner, runner_name_set_up(&harness->runner),
					     &fault)
			      : err;
}

static void warn_once_if_blind(void)
{
	static bool has_warned;

	if (!has_warned && detector_is_blind())
		notice("interrupts cannot be noticed on this machine, so no sample counts as "
		       "undisturbed unless it is traced; use --trace, or %s",
		       detector_remedy);
	has_warned = true;
}

int harness_open(const struct workload *workload, const struct harness_options *options,
		 struct harness **result)
{
	static const struct instrument_ops ops = { queue, run };
	struct harness *harness = xcalloc(1, sizeof(*harness));
	int err;

	harness->instrument.ops = &ops;
	harness->options = *options;
	harness->turn = options->layout_seed;
	harness->expected = xcalloc(workload->rotation.windows + 1, sizeof(struct outcome));
	err = counting_init(&harness->counting, options->events, options->backend_options.core);
	err = err ?: load(harness, workload);
	err = err ?: choose_backend(harness);
	if (!err && !options->is_repeat)
		counting_describe(&harness->counting);
	if (!err)
		warn_once_if_blind();
	if (err)
		harness_close(harness);
	*result = err ? NULL : harness;
	return err;
}

void harness_close(struct harness *harness)
{
	if (!harness)
		return;
	if (!harness->options.calibration)
		counting_warn_of_zeros(&harness->counting);
	runner_free(&harness->runner);
	counting_free(&harness->counting);
	vec_free(&harness->windows);
	free(harness->expected);
	free(harness);
}

struct instrument *harness_instrument(struct harness *harness)
{
	return &harness->instrument;
}

struct harness_options harness_further_options(const struct harness *harness)
{
	struct harness_options options = harness->options;

	options.backend = harness_backend(harness);
	options.calibration = &harness->calibration;
	options.is_repeat = true;
	return options;
}

const char *harness_backend(const struct harness *harness)
{
	return harness->runner.backend->ops->name;
}

const struct calibration *harness_calibration(const struct harness *harness)
{
	return &harness->calibration;
}

const struct counting *harness_counting(const struct harness *harness)
{
	return &harness->counting;
}

u64 harness_retakes(const struct harness *harness)
{
	return harness->retakes;
}

const struct outcome *harness_first_outcome(const struct harness *harness)
{
	return &harness->first;
}

struct runner *harness_runner(struct harness *harness)
{
	return &harness->runner;
}
