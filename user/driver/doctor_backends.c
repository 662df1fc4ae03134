// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_backends.h"

#include <math.h>

#include "base/numbers.h"
#include "driver/doctor_kernel.h"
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

/* Per call. */
struct counts {
	double cycles;
	double events; /* the sum of the columns */
};

/* With the least that a call must count. A hypervisor may well withhold any of them. */
static const struct known_event {
	const char *name;
	double least;
} known_events[] = {
	{ "ports", 0.9 * CHAIN }, { "frontend-stalls" },
	{ "backend-stalls" },	  { "l1d-misses" },
	{ "l1i-misses" },	  { "PAPI_REF_CYC", 0.1 * CHAIN }, /* turbo is not tenfold */
	{ "PAPI_BR_INS", 2.5 },					   /* call, ret and jnz */
};

static int make_chain(struct test_kernel *kernel, int core)
{
	char *text = xasprintf(".rept %d\n%s\n.endr\nret\n", CHAIN, isa.dependent_addition);
	int err = test_kernel_make(kernel, text, core);

	free(text);
	return err;
}

static int open_harness(const struct test_kernel *kernel, struct harness_options options,
			struct harness **harness)
{
	options.backend_options = (struct backend_options){ kernel->core, .timeout = TIMEOUT };
	options.size.warmup = -1;
	return harness_open(&kernel->workload, &options, harness);
}

/* A low quantile, since an interrupt or a neighbour only adds to a count. */
static double low_value(double *values)
{
	numbers_sort(values, SAMPLES);
	return numbers_quantile(values, SAMPLES, 0.25);
}

static struct counts sum_up(const struct harness *harness, const struct readings *readings,
			    struct buffer *text)
{
	const struct words *columns = &harness_counting(harness)->list.columns;
	struct counts counts = { 0 };
	double values[SAMPLES];

	for (size_t i = 0; i < SAMPLES; i++)
		values[i] = readings->rows.at[i].cost;
	counts.cycles = low_value(values);
	for (size_t column = 0; column < columns->count; column++) {
		double count;

		for (size_t i = 0; i < SAMPLES; i++)
			values[i] = (double)readings->counts.at[i * columns->count + column];
		count = low_value(values) / (double)harness_calibration(harness)->calls;
		counts.events += count;
		if (text)
			buffer_printf(text, "%s%s %.1f", column ? ", " : "", columns->at[column],
				      count);
	}
	return counts;
}

/* The options' `why`, if there is one, also gets the columns. */
static int take_counts(const struct test_kernel *kernel, struct harness_options options,
		       struct counts *counts)
{
	struct readings readings = { 0 };
	struct failure failure = { 0 };
	struct instrument *instrument;
	struct harness *harness;
	int err = open_harness(kernel, options, &harness);

	if (err)
		return err;
	instrument = harness_instrument(harness);
	for (size_t i = 0; i < SAMPLES; i++)
		instrument->ops->queue(instrument, (struct request){ &kernel->version });
	err = instrument->ops->run(instrument, &readings, &failure);
	if (!err)
		*counts = sum_up(harness, &readings, options.why);
	readings_free(&readings);
	buffer_free(&failure.text);
	harness_close(harness);
	return err;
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
	struct harness_options often = { backend, .events = "instructions" }, once = often;
	struct counts single, many;

	once.size.calls = 1;
	if (take_counts(kernel, once, &single) || take_counts(kernel, often, &many)) {
		checks_add(self_test, backend, HEALTH_FAILED, NULL,
			   "counts cycles, but not instructions");
		return NAN;
	}
	expect(self_test, backend, "instructions", single.events, INSTRUCTIONS, 1);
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
	struct test_kernel kernel;
	int err = make_chain(&kernel, core);

	if (!err)
		check_all(&kernel, backends, self_test);
	test_kernel_free(&kernel);
	return err;
}

static void count_event(const struct test_kernel *kernel, const char *backend,
			const struct known_event *event, struct checks *checks)
{
	const struct microarchitecture *core = pmu_of_core(kernel->core).microarchitecture;
	bool is_ports = equals(event->name, "ports");
	/* What AMD has in their place does not count additions. */
	double least = is_ports && core->is_amd ? 0 : event->least;
	char *name = xasprintf("%s %s", backend, event->name);
	struct buffer text = { 0 };
	struct harness_options options = { backend, .events = event->name, .why = &text };
	struct counts counts;

	if (is_ports && !pmu_is_known(core))
		checks_add(checks, name, HEALTH_SKIPPED, NULL, "not defined for %s", core->name);
	else if (take_counts(kernel, options, &counts))
		checks_add(checks, name, HEALTH_WARNING, NULL, "%s",
			   text.size ? buffer_text(&text) : "cannot be counted");
	else if (counts.events < least)
		checks_add(checks, name, HEALTH_FAILED, NULL, "%s, and at least %.1f is right",
			   buffer_text(&text), least);
	else
		checks_add(checks, name, HEALTH_OK, NULL, "%s", buffer_text(&text));
	buffer_free(&text);
	free(name);
}

int doctor_count_events(int core, struct checks *checks)
{
	struct checks backends = { 0 };
	size_t known = checks->count;
	struct test_kernel kernel;
	int err = make_chain(&kernel, core);

	for (const struct backend_ops *const *ops = harness_backends; *ops && !err; ops++)
		if (check_backend(&kernel, *ops, &backends))
			for (size_t i = 0; i < ARRAY_SIZE(known_events); i++)
				count_event(&kernel, (*ops)->name, &known_events[i], checks);
	if (checks->count == known)
		checks_add(checks, "events", HEALTH_SKIPPED, NULL, "no backend counts cycles here");
	checks_free(&backends);
	test_kernel_free(&kernel);
	return err;
}
