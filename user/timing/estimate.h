/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one estimator, and intervals. */
#ifndef ORDO_TIMING_ESTIMATE_H
#define ORDO_TIMING_ESTIMATE_H

#include "base/base.h"

#define CONFIDENCE 0.99

/* From no samples, the figures are NaN. */
struct estimate {
	u32 samples, undisturbed;
	double cost; /* the mean without the lowest and the highest tenth */
	double median, deviation;
	double error; /* the standard error of `cost` */
};

struct interval {
	double mean, low, high;
};

/* Sorts the costs. */
struct estimate estimate_of(double *costs, size_t count);
/* What to decide by: the cost, or the median where there are too few samples to trim any. */
double estimate_centre(const struct estimate *estimate);

/*
 * The mean of figures from independent layouts, each with a standard error. The interval holds the
 * true mean with CONFIDENCE, and also what the layouts really differ by, but for the one farthest
 * out on each side.
 */
struct interval interval_over_layouts(const double *figures, const double *errors, size_t count);

#endif
