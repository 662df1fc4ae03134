// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/probe.h"

#include "exec/readings.h"

static void queue(struct instrument *instrument, struct request request)
{
	struct probe *probe = (struct probe *)instrument;
	struct stub_input input = { probe->calibration.warmup, probe->calibration.calls };

	if (probe->window)
		workload_choose_windows(
			probe->runner->workload,
			probe->window == PROBE_ROTATES ? probe->turn++ : probe->window - 1, &input);
	runner_add(probe->runner, input, false);
}

static int run(struct instrument *instrument, struct readings *readings, struct failure *failure)
{
	struct probe *probe = (struct probe *)instrument;
	struct fault fault;
	int err = runner_run(probe->runner, &fault);

	for (size_t job = 0; job < probe->runner->batch.jobs.count && !err; job++) {
		struct stub_output output = runner_output(probe->runner, job);

		readings_add(readings, &probe->calibration, &output);
		readings_note_pass(readings, job, &probe->calibration, &output);
	}
	runner_clear(probe->runner);
	return err;
}

struct probe probe_make(struct runner *runner, struct calibration calibration, u32 window)
{
	static const struct instrument_ops ops = { queue, run };

	return (struct probe){ { &ops }, runner, calibration, window };
}
