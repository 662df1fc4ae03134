// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/recorder.h"

struct clocks recorder_clocks(const struct recorder *recorder)
{
	return (struct clocks){ seconds_now() - recorder->started, recorder->seconds_in_kernel };
}

static int keep_time(void *recorder, struct sample_batch *batch)
{
	((struct recorder *)recorder)->seconds_in_kernel += batch->readings->seconds_in_kernel;
	return 0;
}

struct observer recorder_timekeeper(struct recorder *recorder)
{
	return (struct observer){ keep_time, recorder };
}

static int record_batch(void *context, struct sample_batch *batch)
{
	struct recorder *recorder = context;

	keep_time(recorder, batch);
	if (!batch->phase || !recorder->log)
		return 0;
	return recording_append_samples(recorder->log,
					&(struct samples_record){ batch->phase, 0,
								  recorder_clocks(recorder),
								  batch->trace },
					&batch->samples);
}

struct observer recorder_observer(struct recorder *recorder)
{
	return (struct observer){ record_batch, recorder };
}
