// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/pace.h"

#include "base/numbers.h"

/*
 * Samples share a reading in stretches of this many, up to twice as many. One alone would be too
 * coarse where the time-stamp counter moves in steps, and frequencies last for milliseconds.
 */
#define STRETCH 12

static double reading_of(const double *metronome, const struct sample *samples, size_t count)
{
	double readings[2 * STRETCH];
	size_t quiet = 0, used = 0;

	for (size_t i = 0; i < count; i++)
		quiet += !samples[i].disturbed;
	for (size_t i = 0; i < count; i++)
		if (!samples[i].disturbed || !quiet)
			readings[used++] = metronome[i];
	numbers_sort(readings, used);
	/* An interrupt can only lengthen a reading, so the upper half is left out. */
	return numbers_mean(readings, (used + 1) / 2);
}

void pace_correct(double reference, const double *metronome, struct sample *samples, size_t count)
{
	for (size_t start = 0, length; start < count; start += length) {
		double reading;

		length = count - start < 2 * STRETCH ? count - start : STRETCH;
		reading = reading_of(metronome + start, samples + start, length);
		for (size_t i = start; i < start + length && reading > 0; i++)
			samples[i].cost *= (float)(reference / reading);
	}
}
