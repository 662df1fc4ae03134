// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/noise.h"

#include <math.h>

#include "analyze/statistics.h"
#include "base/numbers.h"

static double quantile_of(double *values, size_t count, double fraction)
{
	numbers_sort(values, count);
	return numbers_quantile(values, count, fraction);
}

/* Disturbed samples count here, since they are what a backend lets in. */
static void measure_scatter(const struct samples *subjects, size_t count, struct noise *noise)
{
	double *spreads = xcalloc(count, sizeof(*spreads));
	VEC(double) excesses = { 0 };

	for (size_t i = 0; i < count; i++) {
		size_t first = excesses.count, rows = subjects[i].rows.count;
		double *own, median;

		vec_reserve(&excesses, first + rows);
		vec_for_each(sample, &subjects[i].rows)
			vec_push(&excesses, sample->cost);
		own = excesses.at + first;
		median = quantile_of(own, rows, 0.5);
		for (size_t row = 0; row < rows; row++)
			own[row] = own[row] / median - 1;
		spreads[i] = numbers_quantile(own, rows, 0.75) - numbers_quantile(own, rows, 0.25);
	}
	noise->spread = quantile_of(spreads, count, 0.5);
	noise->tail = quantile_of(excesses.at, excesses.count, 0.99);
	noise->worst = numbers_quantile(excesses.at, excesses.count, 1);
	vec_free(&excesses);
	free(spreads);
}

/*
 * An estimate from half the samples has twice the variance of one from all. So two halves differ
 * by the root of two times as much as two whole estimates do. Drift that all share is no error.
 */
static void compare_halves(const struct samples *subjects, size_t count, size_t distinct,
			   struct noise *noise)
{
	double *early = xcalloc(3 * count, sizeof(*early)), *late = early + count,
	       *changes = late + count, drift;

	for (size_t i = 0; i < count; i++) {
		size_t rows = subjects[i].rows.count, half = rows / 2;

		early[i] = estimate_from(subjects[i].rows.at, half).cost;
		late[i] = estimate_from(subjects[i].rows.at + half, rows - half).cost;
		changes[i] = log(late[i] / early[i]);
	}
	drift = quantile_of(changes, count, 0.5);
	for (size_t i = 0; i < count; i++)
		changes[i] = fabs(changes[i] - drift);
	noise->resolution = expm1(quantile_of(changes, count, 0.95) / M_SQRT2);
	noise->repeatability = distinct > 1 ? kendall_tau_b(early, late, distinct) : NAN;
	free(early);
}

struct noise noise_of(const struct samples *subjects, size_t count, size_t distinct)
{
	struct noise noise;

	measure_scatter(subjects, count, &noise);
	compare_halves(subjects, count, distinct, &noise);
	return noise;
}

double noise_agreement(const struct samples *left, const struct samples *right, size_t count)
{
	double *costs = xcalloc(2 * count, sizeof(*costs)), tau;

	for (size_t i = 0; i < count; i++) {
		costs[i] = estimate_from(left[i].rows.at, left[i].rows.count).cost;
		costs[count + i] = estimate_from(right[i].rows.at, right[i].rows.count).cost;
	}
	tau = count > 1 ? kendall_tau_b(costs, costs + count, count) : NAN;
	free(costs);
	return tau;
}
