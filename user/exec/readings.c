// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/readings.h"

#include <math.h>

#include "target/detector.h"

/* Signed, since a clock that steps back must not pass for a long sample. */
static double net_ticks(const struct calibration *calibration, const struct stub_output *output)
{
	return fmax((double)(s64)(output->end - output->start) - calibration->overhead, 1);
}

struct reading *readings_add(struct readings *readings, const struct calibration *calibration,
			     const struct stub_output *output)
{
	double ticks = net_ticks(calibration, output);

	for (size_t i = 0; i < readings->event_count; i++)
		vec_push(&readings->counts, 0);
	*vec_add(&readings->rows) = (struct reading){
		.cost = ticks / calibration->ticks_per_cycle / (double)calibration->calls,
		.is_unwatched = detector_is_blind(),
		.start = output->start,
		.ticks = (u64)ticks,
		.canary_before = (double)output->canary_before,
		.canary_after = (double)output->canary_after,
		.metronome = (double)output->metronome,
	};
	return vec_last(&readings->rows);
}

void readings_note_pass(struct readings *readings, size_t row,
			const struct calibration *calibration, const struct stub_output *output)
{
	*vec_add(&readings->spans) = (struct tick_span){ output->start, output->end };
	readings->rows.at[row].is_interrupted |= !output->uninterrupted;
	readings->seconds_in_kernel += (net_ticks(calibration, output) +
					(double)(output->warmup_end - output->warmup_start)) /
				       calibration->ticks_per_second;
}

void readings_clear(struct readings *readings)
{
	readings->rows.count = readings->counts.count = readings->spans.count = 0;
	readings->event_count = 0;
	readings->seconds_in_kernel = 0;
}

void readings_free(struct readings *readings)
{
	vec_free(&readings->rows);
	vec_free(&readings->counts);
	vec_free(&readings->spans);
}
