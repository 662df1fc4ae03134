// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/canary.h"

#include <math.h>

#include "base/numbers.h"

/* A canary this much slower than on a quiet core marks its sample. */
#define TOLERANCE 1.15
/* The floor falls to a time that this many samples of one batch, and a quarter of it, reach. */
#define FLOOR_EVIDENCE 6

static double slower_side(const struct canary_reading *reading)
{
	return (double)MAX(reading->before, reading->after);
}

/* The run may have begun in a slow spell, so the floor falls when the core is seen to be faster. */
static void lower_floor(struct calibration *calibration, const struct canary_reading *readings,
			size_t count)
{
	double *ticks = xcalloc(count, sizeof(*ticks));

	for (size_t i = 0; i < count; i++)
		ticks[i] = slower_side(&readings[i]);
	numbers_sort(ticks, count);
	calibration->canary_floor =
		fmin(calibration->canary_floor, ticks[MAX(count / 4, FLOOR_EVIDENCE - 1)]);
	free(ticks);
}

void canary_judge(struct calibration *calibration, struct canary_reading *readings, size_t count)
{
	if (count >= FLOOR_EVIDENCE)
		lower_floor(calibration, readings, count);
	for (size_t i = 0; i < count; i++)
		readings[i].is_slow =
			slower_side(&readings[i]) > TOLERANCE * calibration->canary_floor;
}
