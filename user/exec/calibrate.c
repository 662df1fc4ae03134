// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the clock's rate, the stub's own cost, and the size of a sample. */
#include <math.h>
#include <x86intrin.h>

#include "base/numbers.h"
#include "exec/jobs.h"

/* Long enough to drown the clock's steps, and short enough to fall between interrupts. */
#define SAMPLE_SECONDS 20e-6
#define WARMUP_SHARE 0.2
#define PROBE_SECONDS 0.01
#define MOST_PROBES 200
#define CHAIN_ROUNDS 200
#define LEAST_QUIET_WIDTH 3.5

struct probe {
	double ticks, canary, metronome; /* low quantiles, since noise only adds time */
	double seconds;			 /* per job, by the wall clock */
};

static int probe(struct harness *harness, struct stub_input input, size_t count,
		 struct probe *result, struct fault *fault)
{
	double ticks[MOST_PROBES], canaries[MOST_PROBES], metronomes[MOST_PROBES];
	double started = seconds_now();
	int err;

	for (size_t i = 0; i < count; i++)
		jobs_add(harness, input, false);
	err = jobs_run(harness, fault);
	if (err)
		return err;
	for (size_t i = 0; i < count; i++) {
		struct stub_output output = jobs_output(harness, i);

		ticks[i] = (double)(output.end - output.start);
		canaries[i] = (double)MAX(output.canary_before, output.canary_after);
		metronomes[i] = (double)output.metronome;
	}
	jobs_clear(harness);
	numbers_sort(ticks, count);
	numbers_sort(canaries, count);
	numbers_sort(metronomes, count);
	*result = (struct probe){ numbers_quantile(ticks, count, 0.25),
				  numbers_quantile(canaries, count, 0.1),
				  numbers_quantile(metronomes, count, 0.25),
				  (seconds_now() - started) / (double)count };
	return 0;
}

static size_t affordable(double seconds_per_job)
{
	return (size_t)CLAMP(PROBE_SECONDS / seconds_per_job, 1, MOST_PROBES);
}

/*
 * A whole run can fall into a spell in which a neighbour has half of the core. It would take that
 * for quiet, but cores with AVX2 issue four instructions a cycle or more.
 */
static double slowest_quiet_canary(const struct calibration *calibration)
{
	double cycles = STUB_CANARY_ROUNDS * STUB_CANARY_SLOTS / LEAST_QUIET_WIDTH;

	return __builtin_cpu_supports("avx2")
		       ? calibration->overhead + cycles * calibration->ticks_per_cycle
		       : INFINITY;
}

static int calibrate_clock(struct harness *harness, struct fault *fault)
{
	struct calibration *calibration = &harness->calibration;
	double started = seconds_now();
	struct probe empty, chain;
	int err;

	calibration->epoch = __rdtsc();
	err = probe(harness, (struct stub_input){ 0 }, 4, &empty, fault);
	err = err
		      ?: probe(harness, (struct stub_input){ 0 }, affordable(empty.seconds), &empty,
			       fault);
	err = err
		      ?: probe(harness, (struct stub_input){ .chain_rounds = CHAIN_ROUNDS },
			       MAX(affordable(empty.seconds), 5), &chain, fault);
	if (err)
		return err;
	calibration->ticks_per_second =
		(double)(__rdtsc() - calibration->epoch) / (seconds_now() - started);
	calibration->overhead = empty.ticks;
	calibration->ticks_per_cycle =
		fmax(chain.ticks - empty.ticks, 1) / (CHAIN_ROUNDS * STUB_CHAIN_CYCLES);
	calibration->metronome = chain.metronome;
	calibration->canary_floor = fmin(chain.canary, slowest_quiet_canary(calibration));
	return 0;
}

static struct stub_input input_for(const struct harness_options *options, double calls)
{
	struct stub_input input = { options->warmup, options->calls ?: (u64)fmax(round(calls), 1) };

	if (options->warmup < 0)
		input.warmup = (u64)ceil(WARMUP_SHARE * (double)input.calls);
	return input;
}

int calibrate(struct harness *harness, struct fault *fault)
{
	struct calibration *calibration = &harness->calibration;
	struct stub_input input = input_for(&harness->options, 1);
	struct probe timed = { .seconds = PROBE_SECONDS };
	int err = calibrate_clock(harness, fault);

	/* A single call is cold and overlaps with no other, so the estimate needs refining. */
	for (int step = 0; step < 4 && !err; step++) {
		double seconds_per_call;

		err = probe(harness, input, affordable(timed.seconds), &timed, fault);
		seconds_per_call = fmax(timed.ticks - calibration->overhead, 1) /
				   calibration->ticks_per_second / (double)input.calls;
		input = input_for(&harness->options, fmin(SAMPLE_SECONDS / seconds_per_call,
							  100 * (double)input.calls));
		calibration->sample_seconds = timed.seconds;
		if (timed.seconds > 10 * PROBE_SECONDS)
			break;
	}
	calibration->calls = input.calls;
	calibration->warmup = input.warmup;
	return err;
}
