// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/harness.h"

#include <math.h>

#include "exec/canary.h"
#include "exec/jobs.h"
#include "exec/neighbour.h"
#include "exec/pace.h"
#include "exec/prepare.h"

/* Setting up may take this many times as long as one sample. */
#define PREPARE_TIMEOUTS 4
#define BATCH_SECONDS 0.01
#define LARGEST_BATCH 512

const struct backend_ops *const harness_backends[] = { &backend_kmod, &backend_perf, &backend_tsc,
						       NULL };

static int report_fault(const struct harness *harness, const char *who, const struct fault *fault)
{
	struct buffer text = { 0 };

	fault_describe(harness, fault, &text);
	notice("'%s' %s", who, buffer_text(&text));
	buffer_free(&text);
	return -ECANCELED;
}

static int build_image(struct harness *harness)
{
	const struct workload *workload = harness->workload;
	struct link_options options = { workload->entry.object, workload->entry.symbol,
					slot_size_for(workload->function),
					harness->options.layout_seed };
	VEC(const struct object *) objects = { 0 };
	int err;

	harness->argument_object =
		arguments_make_object(&workload->arguments, workload->program,
				      workload->seed + ((u64)harness->options.input_seed << 32));
	vec_for_each(object, &workload->program->objects)
		vec_push(&objects, *object);
	vec_push(&objects, harness->argument_object);
	vec_push(&objects, workload->stub);
	err = link_objects(objects.at, objects.count, &options, &harness->linked);
	vec_free(&objects);
	if (!err)
		slot_init(&harness->slot, &harness->linked, workload->function);
	return err;
}

static int prepare(struct harness *harness)
{
	struct callable callable = harness->workload->prepare;
	struct prepare_options options = {
		.timeout = PREPARE_TIMEOUTS * harness->options.backend_options.timeout,
		.shows_output = !harness->options.calibration,
		.random_seed = harness->options.input_seed,
	};
	struct fault fault;
	int err;

	if (callable.object)
		options.function = link_find_object(&harness->linked, callable.object)
					   ->symbol_addresses[callable.symbol];
	err = prepare_image(&harness->linked, &options, &fault);
	if (err == -EFAULT)
		return report_fault(harness,
				    callable.object ? callable_name(callable) : "a constructor",
				    &fault);
	return err;
}

static struct stub_input sample_input(const struct harness *harness)
{
	return (struct stub_input){ harness->calibration.warmup, harness->calibration.calls,
				    .caller = harness->options.caller % STUB_CALLERS };
}

/* Runs the untouched program twice, since nothing can be verified against a moving target. */
static int take_reference(struct harness *harness, struct stub_input input, struct outcome *outcome,
			  struct fault *fault)
{
	struct outcome again;
	int err;

	jobs_add(harness, input, true);
	jobs_add(harness, input, true);
	err = jobs_run(harness, fault);
	if (err)
		return err;
	*outcome = jobs_outcome(harness, 0);
	again = jobs_outcome(harness, 1);
	jobs_clear(harness);
	if (memcmp(outcome, &again, sizeof(again)) != 0)
		return fail(ECANCELED,
			    "'%s' %s each time it starts from the same data, so no schedule can be "
			    "verified; keep clocks, rand() and uninitialised variables out of it%s",
			    callable_name(harness->workload->entry),
			    outcome->digest != again.digest ? "writes different values"
							    : "gives a different result",
			    harness->workload->returns ? "" : ", and give its type with --returns");
	return 0;
}

static int start_up(struct harness *harness, struct fault *fault)
{
	const struct counting *counting = &harness->counting;
	struct outcome first;
	int err = take_reference(harness, (struct stub_input){ .calls = 1 }, &first, fault);

	if (err)
		return err;
	harness->first_result = first.result;
	if (harness->options.calibration) {
		harness->calibration = *harness->options.calibration;
	} else {
		err = calibrate(harness, fault);
		harness->calibration.sample_seconds *= (double)counting->passes.count;
		harness->calibration.counts_cycles = !counting->cycles_refusal;
		harness->calibration.cycle_overhead = (double)counting->passes.at->overheads[0];
		harness->calibration.has_neighbour = harness->options.neighbour;
	}
	return err ?: take_reference(harness, sample_input(harness), &harness->reference, fault);
}

static int report_lost_counter(const struct harness *harness)
{
	struct buffer why = { 0 };

	event_explain(harness->batch.events, harness->batch.refusal, &why);
	notice("the counters have stopped: %s", buffer_text(&why));
	buffer_free(&why);
	return -EBUSY;
}

/* Costs keep their unit throughout a run, and without cycles or events perf is only tsc. */
static int start_counting(struct harness *harness, struct buffer *why)
{
	const struct harness_options *options = &harness->options;
	const struct backend_ops *ops = harness->backend->ops;
	bool wants_cycles =
		options->calibration ? options->calibration->counts_cycles : ops != &backend_tsc;
	bool needs_cycles = options->calibration
				    ? wants_cycles
				    : ops == &backend_perf && !options->backend && !options->events;
	struct event cycles = event_cycles(&harness->counting.pmu);
	int err = counting_plan(harness, wants_cycles && ops != &backend_tsc, why);

	if (err || !needs_cycles || !harness->counting.cycles_refusal)
		return err;
	buffer_printf(why, "cannot count cycles: ");
	event_explain(&cycles, harness->counting.cycles_refusal, why);
	return -ENODEV;
}

/* -ENODEV means that this backend cannot do it, for a reason that is appended to `why`. */
static int start_backend(struct harness *harness, struct buffer *why)
{
	bool can_fall_back = (!harness->options.backend || harness->options.why) &&
			     harness->backend->ops == &backend_kmod;
	struct fault fault = { 0 };
	int err = start_counting(harness, why) ?: start_up(harness, &fault);

	if (err != -EFAULT)
		return err == -ENODATA ? report_lost_counter(harness) : err;
	if (!can_fall_back ||
	    (fault.class != FAULT_TIMEOUT && !fault_import(&harness->linked, &fault)))
		return report_fault(harness, callable_name(harness->workload->entry), &fault);
	buffer_printf(why, "the kernel ");
	fault_describe(harness, &fault, why);
	return -ENODEV;
}

static int try_backend(struct harness *harness, const struct backend_ops *ops, struct buffer *why)
{
	int err;

	if (ops->open(&harness->linked.image, &harness->options.backend_options, &harness->backend,
		      why))
		return -ENODEV;
	err = start_backend(harness, why);
	if (err == -ENODEV) {
		ops->close(harness->backend);
		harness->backend = NULL;
		jobs_clear(harness);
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
		       harness->backend->ops->name, buffer_text(why));
	buffer_free(&own);
	return err;
}

static void describe_counting(const struct counting *counting)
{
	if (counting->list.note)
		notice("%s has no counters for ports, so 'ports' counts the nearest there is: %s",
		       counting->pmu.microarchitecture->name, counting->list.note);
	if (counting->passes.count > 1)
		notice("the events need more counters than are free, so each sample is taken in %zu passes",
		       counting->passes.count);
}

static int check_same_run(const struct harness *harness)
{
	const struct calibration *run = harness->options.calibration;

	if (run && run->has_neighbour != (harness->options.neighbour != NULL))
		return fail(EINVAL, "the run began %s --neighbour, and must go on so",
			    run->has_neighbour ? "with" : "without");
	return 0;
}

int harness_open(const struct workload *workload, const struct harness_options *options,
		 struct harness **result)
{
	struct harness *harness = xcalloc(1, sizeof(*harness));
	int err;

	harness->workload = workload;
	harness->options = *options;
	err = counting_init(&harness->counting, options->events, options->backend_options.core);
	err = err ?: check_same_run(harness);
	err = err ?: build_image(harness);
	err = err ?: prepare(harness);
	err = err ?: choose_backend(harness);
	if (!err && !options->calibration)
		describe_counting(&harness->counting);
	if (!err && options->observer)
		err = options->observer->open(harness, &harness->observer);
	if (err)
		harness_close(harness);
	*result = err ? NULL : harness;
	return err;
}

void harness_close(struct harness *harness)
{
	if (!harness)
		return;
	if (harness->observer)
		harness->options.observer->close(harness->observer, harness);
	if (!harness->options.calibration)
		counting_warn_of_zeros(&harness->counting);
	if (harness->backend)
		harness->backend->ops->close(harness->backend);
	slot_free(&harness->slot);
	link_free(&harness->linked);
	object_free(harness->argument_object);
	counting_free(&harness->counting);
	batch_free(&harness->batch);
	batch_free(&harness->undo);
	vec_free(&harness->windows);
	vec_free(&harness->subjects);
	samples_free(&harness->samples);
	json_decref(harness->notes);
	buffer_free(&harness->failure.text);
	free(harness);
}

void harness_queue(struct harness *harness, struct variant variant, u32 subject, bool checks_memory)
{
	slot_install(&harness->slot, variant, &harness->batch);
	jobs_add(harness, sample_input(harness), checks_memory);
	vec_push(&harness->subjects, subject);
}

static int verify(struct harness *harness, size_t job)
{
	const struct outcome *reference = &harness->reference;
	struct outcome outcome = jobs_outcome(harness, job);
	struct buffer *text = &harness->failure.text;

	if (outcome.result.preserved != reference->result.preserved) {
		buffer_printf(text, "changes a register that it must preserve");
	} else if (memcmp(&outcome.result, &reference->result, sizeof(outcome.result)) != 0) {
		buffer_printf(text, "returns ");
		harness_print_result(harness, &outcome.result, text);
		buffer_printf(text, " instead of ");
		harness_print_result(harness, &reference->result, text);
	} else if (harness->batch.jobs.at[job].wants_digest &&
		   outcome.digest != reference->digest) {
		buffer_printf(text, "leaves other values in memory");
	} else {
		return 0;
	}
	harness->failure.subject = harness->subjects.at[job];
	return -EILSEQ;
}

static void mark_slow_samples(struct harness *harness)
{
	size_t count = harness->samples.rows.count;
	struct canary_reading *readings = xcalloc(count, sizeof(*readings));

	for (size_t i = 0; i < count; i++) {
		struct stub_output output = jobs_output(harness, i);

		readings[i] = (struct canary_reading){ output.canary_before, output.canary_after };
	}
	canary_judge(&harness->calibration, readings, count);
	for (size_t i = 0; i < count; i++)
		if (readings[i].is_slow)
			harness->samples.rows.at[i].disturbed |= DISTURBED_CANARY;
	free(readings);
}

static void correct_for_frequency(struct harness *harness)
{
	size_t count = harness->samples.rows.count;
	double *metronome = xcalloc(count, sizeof(double));

	for (size_t i = 0; i < count; i++)
		metronome[i] = (double)jobs_output(harness, i).metronome;
	pace_correct(harness->calibration.metronome, metronome, harness->samples.rows.at, count);
	free(metronome);
}

/* The first pass gives the cost. */
static void add_sample(struct harness *harness, size_t job)
{
	const struct calibration *calibration = &harness->calibration;
	struct stub_output output = jobs_output(harness, job);
	double ticks = fmax((double)(output.end - output.start) - calibration->overhead, 1);
	double cycles = ticks / calibration->ticks_per_cycle;

	if (calibration->counts_cycles)
		cycles = fmax((double)harness->batch.counts.at[job * harness->batch.event_count] -
				      calibration->cycle_overhead,
			      1);
	*vec_add(&harness->samples.rows) = (struct sample){
		.subject = harness->subjects.at[job],
		.cost = (float)(cycles / (double)calibration->calls),
		.time = (float)((double)(s64)(output.start - calibration->epoch) /
				calibration->ticks_per_second),
		.ticks = (u64)ticks,
	};
	for (size_t i = 0; i < harness->samples.event_count; i++)
		vec_push(&harness->samples.counts, 0);
}

static void add_window(struct harness *harness, size_t job)
{
	struct stub_output output = jobs_output(harness, job);

	*vec_add(&harness->windows) = (struct window){ output.start, output.end };
	if (!output.uninterrupted)
		harness->samples.rows.at[job].disturbed |= DISTURBED_INTERRUPT;
	harness->retakes += harness->batch.jobs.at[job].retakes;
	harness->seconds_in_kernel +=
		(fmax((double)(output.end - output.start) - harness->calibration.overhead, 1) +
		 (double)(output.warmup_end - output.warmup_start)) /
		harness->calibration.ticks_per_second;
}

static int run_pass(struct harness *harness, const struct pass *pass)
{
	bool is_first = pass == harness->counting.passes.at;
	struct fault fault;
	int err = is_first ? 0 : jobs_rewind(harness, &fault);

	counting_select(harness, pass);
	err = err ?: jobs_run(harness, &fault);
	if (err == -EFAULT) {
		harness->failure.subject =
			harness->subjects.at[MIN(fault.job, harness->subjects.count - 1)];
		fault_describe(harness, &fault, &harness->failure.text);
	}
	if (err)
		return err == -ENODATA ? report_lost_counter(harness) : err;
	for (size_t job = 0; job < harness->subjects.count; job++) {
		err = verify(harness, job);
		if (err)
			return err;
		if (is_first)
			add_sample(harness, job);
		add_window(harness, job);
		counting_collect(harness, pass, job);
	}
	if (!harness->options.neighbour)
		mark_slow_samples(harness);
	if (is_first && !harness->calibration.counts_cycles && harness->calibration.metronome > 0)
		correct_for_frequency(harness);
	return 0;
}

int harness_run(struct harness *harness)
{
	int err = 0;

	samples_clear(&harness->samples);
	harness->samples.event_count = harness->counting.list.columns.count;
	harness->windows.count = 0;
	if (!harness->subjects.count)
		return 0;
	vec_for_each(pass, &harness->counting.passes)
		err = err ?: run_pass(harness, pass);
	if (!err && harness->options.neighbour)
		err = neighbour_check(harness->options.neighbour);
	if (err)
		return err;
	if (harness->observer)
		harness->options.observer->review(harness->observer, harness);
	harness->subjects.count = 0;
	jobs_clear(harness);
	return 0;
}

size_t harness_batch_size(const struct harness *harness)
{
	return (size_t)CLAMP(BATCH_SECONDS / harness->calibration.sample_seconds, 1, LARGEST_BATCH);
}

const char *harness_unit(const struct harness *harness)
{
	return harness->calibration.counts_cycles ? "cycles" : "estimated cycles";
}

void harness_print_result(const struct harness *harness, const struct stub_result *result,
			  struct buffer *text)
{
	enum value_type type = harness->workload->returns;
	union {
		u64 words[2];
		float as_float;
		double as_double;
		long double as_long_double;
	} real = { { result->xmm0[0], result->xmm0[1] } };

	if (type == TYPE_VOID)
		buffer_printf(text, "nothing");
	else if (type >= TYPE_I8 && type <= TYPE_I64)
		buffer_printf(text, "%" PRId64,
			      load_signed((const u8 *)&result->rax, 1 << (type - TYPE_I8)));
	else if (type == TYPE_I128)
		buffer_printf(text, "0x%016" PRIx64 "%016" PRIx64, result->rdx, result->rax);
	else if (type == TYPE_F32)
		buffer_printf(text, "%.9g", real.as_float);
	else if (type == TYPE_F64)
		buffer_printf(text, "%.17g", real.as_double);
	else if (type == TYPE_F80)
		buffer_printf(text, "%.21Lg", real.as_long_double);
	else if (type == TYPE_VECTOR)
		buffer_printf(text, "0x%016" PRIx64 "%016" PRIx64, real.words[1], real.words[0]);
	else
		buffer_printf(text, "%" PRId64, (s64)result->rax);
}
