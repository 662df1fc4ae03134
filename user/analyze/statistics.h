/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests and correlations. What the data leave undefined is NaN. Accumulators start as all zeros. */
#ifndef ORDO_ANALYZE_STATISTICS_H
#define ORDO_ANALYZE_STATISTICS_H

#include "base/base.h"

struct moments {
	double count, mean;
	double squares; /* of the distances from the mean */
};

/* Adds a value that counts `weight` times. */
void moments_add(struct moments *moments, double value, double weight);
struct moments moments_of(const double *values, size_t count);

/* P-values are logarithms, since those of a large run are far below the smallest double. */
struct f_test {
	double f, df1, df2, log10_p;
};

/* The classical one-way analysis of variance, a group at a time. */
struct anova {
	struct moments means; /* of the groups, weighted by their sizes */
	double groups, within;
};

void anova_add(struct anova *anova, struct moments group);
struct f_test anova_test(const struct anova *anova);
/* With one factor, this is also the partial eta squared. */
double anova_eta_squared(const struct anova *anova);

/* Welch's, which does not take the groups' variances to be equal. */
struct welch {
	struct moments means; /* weighted by their precision */
	double groups;
	double sums[3]; /* of weight^i / (size - 1) */
};

/* The group's values must vary. */
void welch_add(struct welch *welch, struct moments group);
struct f_test welch_test(const struct welch *welch);

/* Pearson's correlation. */
struct correlation {
	struct moments x, y;
	double products;
};

void correlation_add(struct correlation *correlation, double x, double y);
double correlation_r(const struct correlation *correlation);
/* Of the least-squares line that gives y from x. */
double correlation_slope(const struct correlation *correlation);
/* Two-sided. */
double correlation_log10_p(const struct correlation *correlation);

/* Takes O(n log n). */
double kendall_tau_b(const double *x, const double *y, size_t count);

#endif
