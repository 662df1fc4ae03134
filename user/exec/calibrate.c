// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/calibrate.h"

#include <math.h>

#include "base/numbers.h"
#include "target/machine.h"

#define WARMUP_SHARE 0.2
#define PROBE_SECONDS 0.005
#define MOST_PROBES 200
#define CHAIN_ROUNDS 200
#define REFINEMENTS 4

struct probe {
	double ticks, canary, metronome; /* low quantiles, since noise only adds time */
	double seconds;			 /* per job, by the wall clock */
};

/* Takes as many jobs as the last probe's speed affords, but at least `least`. */
static int probe(struct runner *runner, struct stub_input input, size_t least, struct probe *result,
		 struct fault *fault)
{
	size_t count = (size_t)CLAMP(PROBE_SECONDS / result->seconds, least, MOST_PROBES);
	double ticks[MOST_PROBES], canaries[MOST_PROBES], metronomes[MOST_PROBES];
	double started = seconds_now();
	int err;

	for (size_t i = 0; i < count; i++) {
		workload_choose_windows(runner->workload, i, &input);
		runner_add(runner, input, false);
	}
	err = runner_run(runner, fault);
	if (err)
		return err;
	for (size_t i = 0; i < count; i++) {
		struct stub_output output = runner_output(runner, i);

		ticks[i] = (double)(output.end - output.start);
		canaries[i] = (double)MAX(output.canary_before, output.canary_after);
		metronomes[i] = (double)output.metronome;
	}
	runner_clear(runner);
	numbers_sort(ticks, count);
	numbers_sort(canaries, count);
	numbers_sort(metronomes, count);
	*result = (struct probe){ numbers_quantile(ticks, count, 0.25),
				  numbers_quantile(canaries, count, 0.1),
				  numbers_quantile(metronomes, count, 0.25),
				  (seconds_now() - started) / (double)count };
	return 0;
}

static int calibrate_clock(struct runner *runner, struct calibration *calibration,
			   struct fault *fault)
{
	struct probe empty = { .seconds = PROBE_SECONDS }, chain;
	double started = seconds_now();
	int err;

	calibration->epoch = machine_ticks();
	err = probe(runner, (struct stub_input){ 0 }, 4, &empty, fault);
	err = err ?: probe(runner, (struct stub_input){ 0 }, 4, &empty, fault);
	chain = empty;
	err = err
		      ?: probe(runner, (struct stub_input){ .chain_rounds = CHAIN_ROUNDS }, 5,
			       &chain, fault);
	if (err)
		return err;
	calibration->ticks_per_second =
		(double)(machine_ticks() - calibration->epoch) / (seconds_now() - started);
	calibration->overhead = empty.ticks;
	calibration->ticks_per_cycle =
		fmax(chain.ticks - empty.ticks, 1) / (CHAIN_ROUNDS * STUB_CHAIN_CYCLES);
	calibration->metronome = chain.metronome;
	/* A whole run can fall into a spell in which a neighbour has half of the core. */
	calibration->canary_floor =
		fmin(chain.canary,
		     empty.ticks + stub_slowest_quiet_canary() * calibration->ticks_per_cycle);
	return 0;
}

static struct stub_input input_for(struct sample_size size, double seconds_per_call, double most)
{
	double calls = fmin((size.seconds ?: SAMPLE_SECONDS) / seconds_per_call, most);
	struct stub_input input = { size.warmup, size.calls ?: (u64)fmax(round(calls), 1) };

	if (size.warmup < 0)
		input.warmup = seconds_per_call < LONG_CALL_SECONDS
				       ? (u64)ceil(WARMUP_SHARE * (double)input.calls)
				       : 0;
	return input;
}

int calibrate(struct runner *runner, struct sample_size size, double first_ticks,
	      struct calibration *calibration, struct fault *fault)
{
	struct probe timed = { .seconds = PROBE_SECONDS };
	int err = calibrate_clock(runner, calibration, fault);
	struct stub_input input = input_for(size, first_ticks / calibration->ticks_per_second, 1);

	/* A single call is cold and overlaps with no other, so the estimate needs refining. */
	for (int step = 0; step < REFINEMENTS && timed.seconds <= PROBE_SECONDS && !err; step++) {
		double seconds;

		err = probe(runner, input, 1, &timed, fault);
		seconds = fmax(timed.ticks - calibration->overhead, 1) /
			  calibration->ticks_per_second;
		input = input_for(size, seconds / (double)input.calls, 100 * (double)input.calls);
		calibration->sample_seconds = timed.seconds;
		/* A short sample that took long has met a page fault or another process. */
		if (seconds < LONG_CALL_SECONDS)
			timed.seconds = fmin(timed.seconds, PROBE_SECONDS / 2);
	}
	calibration->calls = input.calls;
	calibration->warmup = input.warmup;
	return err;
}
