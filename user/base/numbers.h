/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Robust summaries of lists of numbers. */
#ifndef ORDO_BASE_NUMBERS_H
#define ORDO_BASE_NUMBERS_H

#include "base/base.h"

void numbers_sort(double *values, size_t count);
/* These take a sorted list that is not empty. */
double numbers_quantile(const double *sorted, size_t count, double fraction);
/* The mean without the lowest and the highest tenth. */
double numbers_trimmed_mean(const double *sorted, size_t count);

double numbers_mean(const double *values, size_t count);
/* The sample standard deviation; 0 for fewer than two values. */
double numbers_deviation(const double *values, size_t count);

#endif
