// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/numbers.h"

#include <math.h>

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

void numbers_sort(double *values, size_t count)
{
	if (count)
		qsort(values, count, sizeof(*values), by_value);
}

double numbers_quantile(const double *sorted, size_t count, double fraction)
{
	double position = fraction * (double)(count - 1);
	size_t below = (size_t)position;

	return sorted[below] +
	       (position - (double)below) * (sorted[MIN(below + 1, count - 1)] - sorted[below]);
}

double numbers_trimmed_mean(const double *sorted, size_t count)
{
	return numbers_mean(sorted + count / 10, count - 2 * (count / 10));
}

double numbers_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / (double)count;
}

double numbers_deviation(const double *values, size_t count)
{
	double mean, squares = 0;

	if (count < 2)
		return 0;
	mean = numbers_mean(values, count);
	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	return sqrt(squares / (double)(count - 1));
}
