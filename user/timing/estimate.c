// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/estimate.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "base/numbers.h"

#define ENOUGH_TO_TRIM 10
#define ENOUGH_TO_SPARE_ONE 6

/* By Tukey and McLaughlin: from the deviation with the trimmed values moved in to the others. */
static double trimmed_error(const double *sorted, size_t count, double centre)
{
	size_t trimmed = count / ENOUGH_TO_TRIM;
	double squares = 0;

	for (size_t i = 0; i < count; i++) {
		double offset = sorted[CLAMP(i, trimmed, count - 1 - trimmed)] - centre;

		squares += offset * offset;
	}
	count -= 2 * trimmed;
	return count > 1 ? sqrt(squares / (double)count / (double)(count - 1)) : 0;
}

struct estimate estimate_of(double *costs, size_t count)
{
	struct estimate estimate = { count, count, NAN, NAN, NAN, NAN };

	if (!count)
		return estimate;
	numbers_sort(costs, count);
	estimate.cost = numbers_trimmed_mean(costs, count);
	estimate.median = numbers_quantile(costs, count, 0.5);
	estimate.deviation = numbers_deviation(costs, count);
	estimate.error = trimmed_error(costs, count, estimate.cost);
	return estimate;
}

double estimate_centre(const struct estimate *estimate)
{
	return estimate->samples < ENOUGH_TO_TRIM ? estimate->median : estimate->cost;
}

/* The share of the figures' deviation that their own errors do not account for. */
static double real_share(const double *errors, size_t count, double deviation)
{
	double noise = 0;

	for (size_t i = 0; i < count; i++)
		noise += errors[i] * errors[i] / (double)count;
	return deviation > 0 ? sqrt(fmax(1 - noise / (deviation * deviation), 0)) : 0;
}

struct interval interval_over_layouts(const double *figures, const double *errors, size_t count)
{
	size_t spared = count >= ENOUGH_TO_SPARE_ONE;
	double mean, deviation, margin, share, *sorted;
	struct interval interval;

	if (count < 2)
		return (struct interval){ count ? *figures : NAN, -INFINITY, INFINITY };
	mean = numbers_mean(figures, count);
	deviation = numbers_deviation(figures, count);
	margin = qt((1 + CONFIDENCE) / 2, (double)count - 1, true, false) * deviation /
		 sqrt((double)count);
	share = real_share(errors, count, deviation);
	sorted = xmemdup(figures, count * sizeof(*figures));
	numbers_sort(sorted, count);
	interval = (struct interval){ mean, mean - fmax(margin, share * (mean - sorted[spared])),
				      mean + fmax(margin,
						  share * (sorted[count - 1 - spared] - mean)) };
	free(sorted);
	return interval;
}
