// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_backends.h"

#include <math.h>

#include "base/numbers.h"
#include "toolchain/compile.h"
#include "exec/harness.h"
#include "exec/readings.h"
#include "target/target.h"

/* Each addition needs the last, and takes one cycle on every processor. */
#define CHAIN 2000
/* The chain, its ret, and the stub's call, sub and jnz. */
#define INSTRUCTIONS (CHAIN + 4)
#define CYCLE_TOLERANCE 0.03
#define SAMPLES 101
#define TIMEOUT 5.0

struct test_kernel {
	struct program program;
	struct version version;
	struct workload workload;
	int core;
};

/* Per call. */
struct counts {
	double cycles, instructions;
};

static int make_kernel(struct test_kernel *kernel)
{
	char *text = xasprintf(
		".globl chain\n.type chain, @function\nchain:\n.rept %d\n%s\n.endr\nret\n.size chain, . - chain\n",
		CHAIN, isa.dependent_addition);
	struct function *function;
	struct object *object;
	int err = compile_assembly("the self-test", text, &object);

	free(text);
	if (err)
		return err;
	vec_push(&kernel->program.objects, object);
	err = workload_lift(&kernel->program, "chain", TYPE_I64, &function);
	if (err)
		return err;
	kernel->version = version_make(function, 0, 0);
	return workload_init(&kernel->workload, &kernel->program, function,
			     &(struct workload_options){ "chain", .returns = TYPE_I64 });
}

static int open_harness(const struct test_kernel *kernel, struct harness_options options,
			struct harness **harness)
{
	options.backend_options = (struct backend_options){ kernel->core, .timeout = TIMEOUT };
	options.size.warmup = -1;
	return harness_open(&kernel->workload, &options, harness);
}

/* Low quantiles, since an interrupt or a neighbour only adds to a count. */
static int take_counts(const struct test_kernel *kernel, const char *backend, u64 calls,
		       struct counts *counts)
{
	double cycles[SAMPLES], instructions[SAMPLES];
	struct readings readings = { 0 };
	struct failure failure = { 0 };
	struct instrument *instrument;
	struct harness *harness;
	int err = open_harness(
		kernel,
		(struct harness_options){ backend, .size.calls = calls, .events = "instructions" },
		&harness);

	if (err)
		return err;
	instrument = harness_instrument(harness);
	for (size_t i = 0; i < SAMPLES; i++)
		instrument->ops->queue(instrument, (struct request){ &kernel->version });
	err = instrument->ops->run(instrument, &readings, &failure);
	for (size_t i = 0; i < SAMPLES && !err; i++) {
		cycles[i] = readings.rows.at[i].cost;
		instructions[i] =
			(double)readings.counts.at[i] / (double)harness_calibration(harness)->calls;
	}
	readings_free(&readings);
	buffer_free(&failure.text);
	harness_close(harness);
	if (err)
		return err;
	numbers_sort(cycles, SAMPLES);
	numbers_sort(instructions, SAMPLES);
	*counts = (struct counts){ numbers_quantile(cycles, SAMPLES, 0.25),
				   numbers_quantile(instructions, SAMPLES, 0.25) };
	return 0;
}

static void expect(struct checks *self_test, const char *backend, const char *what, double found,
		   double expected, double tolerance)
{
	char *name = xasprintf("%s %s", backend, what);

	checks_add(self_test, name, fabs(found - expected) <= tolerance ? HEALTH_OK : HEALTH_FAILED,
		   NULL, "%.1f, and %.1f +- %.1f is right", found, expected, tolerance);
	free(name);
}

/* Returns the cycles of a call, or NaN. */
static double test_counters(const struct test_kernel *kernel, const char *backend,
			    struct checks *self_test)
{
	struct counts single, many;

	if (take_counts(kernel, backend, 1, &single) || take_counts(kernel, backend, 0, &many)) {
		checks_add(self_test, backend, HEALTH_FAILED, NULL,
			   "counts cycles, but not instructions");
		return NAN;
	}
	expect(self_test, backend, "instructions", single.instructions, INSTRUCTIONS, 1);
	expect(self_test, backend, "cycles", many.cycles, CHAIN, CYCLE_TOLERANCE * CHAIN);
	return many.cycles;
}

/* Returns whether it counts cycles. */
static bool check_backend(const struct test_kernel *kernel, const struct backend_ops *ops,
			  struct checks *backends)
{
	struct harness *harness;
	struct buffer why = { 0 };
	bool is_available =
		!open_harness(kernel, (struct harness_options){ ops->name, .why = &why }, &harness);
	bool counts_cycles = is_available && harness_calibration(harness)->counts_cycles;

	if (is_available)
		buffer_printf(&why, "works, in %s", calibration_unit(harness_calibration(harness)));
	if (is_available && !counts_cycles && ops != &backend_tsc) {
		struct event cycles = event_cycles(&harness_counting(harness)->pmu);

		buffer_printf(&why, ": ");
		event_explain(&cycles, harness_counting(harness)->cycles_refusal, &why);
	}
	checks_add(backends, ops->name, is_available ? HEALTH_OK : HEALTH_WARNING, NULL, "%s",
		   buffer_text(&why));
	vec_last(backends)->is_backend = true;
	vec_last(backends)->available = is_available;
	harness_close(harness);
	buffer_free(&why);
	return counts_cycles;
}

static void check_all(const struct test_kernel *kernel, struct checks *backends,
		      struct checks *self_test)
{
	double kmod = NAN, perf = NAN;

	for (const struct backend_ops *const *ops = harness_backends; *ops; ops++)
		if (check_backend(kernel, *ops, backends))
			*(*ops == &backend_kmod ? &kmod : &perf) =
				test_counters(kernel, (*ops)->name, self_test);
	if (!self_test->count)
		checks_add(self_test, "counters", HEALTH_SKIPPED, NULL,
			   "no backend counts cycles here");
	else if (isnan(kmod) || isnan(perf))
		checks_add(self_test, "kmod against perf", HEALTH_SKIPPED, NULL,
			   "only one of them counts here");
	else
		expect(self_test, "kmod", "against perf", kmod, perf, CYCLE_TOLERANCE * CHAIN);
}

int doctor_check_backends(int core, struct checks *backends, struct checks *self_test)
{
	struct test_kernel kernel = { .core = core };
	int err = make_kernel(&kernel);

	if (!err)
		check_all(&kernel, backends, self_test);
	workload_free(&kernel.workload);
	version_free(&kernel.version);
	program_free(&kernel.program);
	return err;
}
