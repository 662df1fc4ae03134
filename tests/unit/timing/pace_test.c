// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/pace.h"

#include <math.h>

#include "tests/unit/unit.h"

#define COUNT 61

TEST(costs_do_not_follow_the_frequency)
{
	struct sample samples[COUNT] = { 0 };
	double metronome[COUNT];

	for (size_t i = 0; i < COUNT; i++) {
		double slowness = i < 24 ? 1.2 : 0.9;

		samples[i].cost = (float)(slowness * (double)(100 + i));
		metronome[i] = slowness * 1000;
	}
	/* An interrupt in one reading, and a spell that says nothing of the frequency. */
	metronome[3] = 50000;
	for (size_t i = 26; i < 35; i++) {
		samples[i].disturbed = DISTURBED_CANARY;
		metronome[i] *= 1.1;
	}
	pace_correct(1000, metronome, samples, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		CHECK(fabs(samples[i].cost - (double)(100 + i)) < 1e-3);
}
