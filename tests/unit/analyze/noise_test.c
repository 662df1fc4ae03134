// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/noise.h"

#include <math.h>

#include "base/random.h"
#include "tests/unit/unit.h"

#define SUBJECTS 600
#define SAMPLES 100
/* Costs are uniform over this share of their middle, so their middle half covers half of it. */
#define WIDTH 0.1

static void fill(struct samples *subjects, double step, u64 seed)
{
	struct random random = { seed };

	for (size_t i = 0; i < SUBJECTS; i++) {
		samples_clear(&subjects[i]);
		for (size_t row = 0; row < SAMPLES; row++)
			vec_add(&subjects[i].rows)->cost =
				(float)(100 * pow(step, (double)i) *
					(1 + WIDTH * (random_fraction(&random) - 0.5)));
	}
}

static double cost_of(const struct samples *subject)
{
	return estimate_from(subject->rows.at, subject->rows.count).cost;
}

TEST(noise_figures_hold_for_known_samples)
{
	static struct samples left[SUBJECTS], right[SUBJECTS];
	struct noise noise;
	size_t beyond = 0;

	fill(left, 1, 1);
	fill(right, 1, 2);
	left[7].rows.at[3] = (struct sample){ .cost = 500, .disturbed = DISTURBED_INTERRUPT };
	noise = noise_of(left, SUBJECTS, SUBJECTS);
	CHECK(fabs(noise.spread - WIDTH / 2) < 0.003 && fabs(noise.tail - WIDTH / 2) < 0.005);
	CHECK(fabs(noise.worst - 4) < 0.1);
	CHECK(fabs(noise.repeatability) < 0.1 &&
	      fabs(noise_agreement(left, right, SUBJECTS)) < 0.1);
	/* One pair of equals in twenty differs by more than the resolution. */
	for (size_t i = 0; i < SUBJECTS; i++)
		beyond += fabs(cost_of(&left[i]) / cost_of(&right[i]) - 1) > noise.resolution;
	CHECK(beyond > SUBJECTS / 40 && beyond < SUBJECTS / 10);

	fill(left, 1.01, 1);
	fill(right, 1 / 1.01, 2);
	CHECK(noise_of(left, SUBJECTS, SUBJECTS).repeatability > 0.99);
	CHECK(noise_agreement(left, right, SUBJECTS) < -0.99);
	for (size_t i = 0; i < SUBJECTS; i++) {
		samples_free(&left[i]);
		samples_free(&right[i]);
	}
}
