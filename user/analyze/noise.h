/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How noisy a set of samples is. */
#ifndef ORDO_ANALYZE_NOISE_H
#define ORDO_ANALYZE_NOISE_H

#include "timing/sample.h"

/* All are fractions of a cost, but for the last. */
struct noise {
	double spread; /* a subject's interquartile range; the median over the subjects */
	double tail,
		worst; /* over a sample's subject's median: the 99th percentile, and the most */
	/* What two subjects of equal cost differ by, at most, 19 times out of 20. */
	double resolution;
	/* Kendall's tau between the rankings of the first and the second half of the samples. */
	double repeatability;
};

/*
 * Each of the `count` subjects has at least two samples, in the order of time. Those from
 * `distinct` on are copies of the others, and are not ranked.
 */
struct noise noise_of(const struct samples *subjects, size_t count, size_t distinct);
/* Kendall's tau between two rankings of the same subjects. NaN for fewer than two. */
double noise_agreement(const struct samples *left, const struct samples *right, size_t count);

#endif
