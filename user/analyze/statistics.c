// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/statistics.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

#define MOST_TERMS 1000000
#define TOLERANCE 1e-15
#define TINY 1e-300

void moments_add(struct moments *moments, double value, double weight)
{
	double distance = value - moments->mean, before = moments->count;

	moments->count += weight;
	moments->mean += distance * (weight / moments->count);
	moments->squares += distance * distance * before * (weight / moments->count);
}

struct moments moments_of(const double *values, size_t count)
{
	struct moments moments = { 0 };

	for (size_t i = 0; i < count; i++)
		moments_add(&moments, values[i], 1);
	return moments;
}

static double away_from_zero(double value)
{
	return fabs(value) < TINY ? TINY : value;
}

/* The logarithm of the incomplete beta ratio: DLMF 8.17.22, evaluated by Lentz's method. */
static double log_beta_ratio(double x, double rest, double a, double b)
{
	double fraction = 1, upper = 1, lower = 0;

	for (u32 term = 1; term < MOST_TERMS; term++) {
		double m = floor(term / 2.0);
		double d = (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x /
			   ((a + term - 1) * (a + term));

		lower = 1 / away_from_zero(1 + d * lower);
		upper = away_from_zero(1 + d / upper);
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < TOLERANCE)
			break;
	}
	return a * log(x) + b * log(rest) - lbeta(a, b) - log(a * fraction);
}

/* Rmath's own pf is wrong by whole orders of magnitude far out in the tail. */
static double f_log10_tail(double f, double df1, double df2)
{
	double a = df2 / 2, b = df1 / 2;
	double x = df2 / (df2 + df1 * f), rest = df1 * f / (df2 + df1 * f);

	if (!(f >= 0 && df1 > 0 && df2 > 0))
		return NAN;
	if (isinf(f))
		return -INFINITY;
	if (x < (a + 1) / (a + b + 2))
		return log_beta_ratio(x, rest, a, b) / M_LN10;
	return log1p(-exp(log_beta_ratio(rest, x, b, a))) / M_LN10;
}

static struct f_test f_test_of(double f, double df1, double df2)
{
	if (!(df1 > 0 && df2 > 0))
		return (struct f_test){ NAN, NAN, NAN, NAN };
	return (struct f_test){ f, df1, df2, f_log10_tail(f, df1, df2) };
}

void anova_add(struct anova *anova, struct moments group)
{
	if (!group.count)
		return;
	moments_add(&anova->means, group.mean, group.count);
	anova->within += group.squares;
	anova->groups++;
}

struct f_test anova_test(const struct anova *anova)
{
	double df1 = anova->groups - 1, df2 = anova->means.count - anova->groups;

	return f_test_of(anova->means.squares / df1 / (anova->within / df2), df1, df2);
}

double anova_eta_squared(const struct anova *anova)
{
	return anova->groups > 1 ? anova->means.squares / (anova->means.squares + anova->within)
				 : NAN;
}

void welch_add(struct welch *welch, struct moments group)
{
	double freedom = group.count - 1, weight = group.count * freedom / group.squares;

	moments_add(&welch->means, group.mean, weight);
	welch->sums[0] += 1 / freedom;
	welch->sums[1] += weight / freedom;
	welch->sums[2] += weight * weight / freedom;
	welch->groups++;
}

struct f_test welch_test(const struct welch *welch)
{
	double k = welch->groups, total = welch->means.count;
	/* The sum of (1 - weight / total)^2 / (size - 1), multiplied out. */
	double imbalance =
		welch->sums[0] - 2 * welch->sums[1] / total + welch->sums[2] / (total * total);
	double df2 = (k * k - 1) / (3 * imbalance);

	return f_test_of(welch->means.squares / (k - 1) / (1 + 2 * (k - 2) / (3 * df2)), k - 1,
			 df2);
}

void correlation_add(struct correlation *correlation, double x, double y)
{
	double distance = x - correlation->x.mean;

	moments_add(&correlation->x, x, 1);
	moments_add(&correlation->y, y, 1);
	correlation->products += distance * (y - correlation->y.mean);
}

double correlation_r(const struct correlation *correlation)
{
	double scale = sqrt(correlation->x.squares * correlation->y.squares);

	return scale > 0 ? fmax(fmin(correlation->products / scale, 1), -1) : NAN;
}

double correlation_slope(const struct correlation *correlation)
{
	return correlation->products / correlation->x.squares;
}

double correlation_log10_p(const struct correlation *correlation)
{
	double r = correlation_r(correlation), freedom = correlation->x.count - 2;

	return f_log10_tail(freedom * r * r / (1 - r * r), 1, freedom);
}

struct point {
	double x, y;
};

static int by_x_then_y(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	return COMPARE(a->x, b->x) ?: COMPARE(a->y, b->y);
}

/* A merge sort that counts the pairs that were the wrong way round. */
static u64 sort_counting_inversions(double *values, double *spare, size_t count)
{
	size_t half = count / 2, left = 0, right = half;
	u64 inversions;

	if (count < 2)
		return 0;
	inversions = sort_counting_inversions(values, spare, half) +
		     sort_counting_inversions(values + half, spare, count - half);
	memcpy(spare, values, half * sizeof(*values));
	for (size_t next = 0; left < half; next++) {
		if (right == count || spare[left] <= values[right]) {
			values[next] = spare[left++];
		} else {
			values[next] = values[right++];
			inversions += half - left;
		}
	}
	return inversions;
}

/* Pairs of equal neighbours in a sorted list. */
struct ties {
	u64 pairs, streak;
};

static void ties_add(struct ties *ties, bool equals_last)
{
	ties->streak = equals_last ? ties->streak + 1 : 0;
	ties->pairs += ties->streak;
}

/* Knight's algorithm: once sorted by x, the discordant pairs are the inversions of y. */
double kendall_tau_b(const double *x, const double *y, size_t count)
{
	struct point *points = xcalloc(count, sizeof(*points));
	double *values = xcalloc(2 * count, sizeof(*values));
	struct ties in_x = { 0 }, in_y = { 0 }, in_both = { 0 };
	u64 pairs = count * (count - 1) / 2, discordant, concordant;

	for (size_t i = 0; i < count; i++)
		points[i] = (struct point){ x[i], y[i] };
	qsort(points, count, sizeof(*points), by_x_then_y);
	for (size_t i = 0; i < count; i++) {
		ties_add(&in_x, i && points[i].x == points[i - 1].x);
		ties_add(&in_both, i && !by_x_then_y(&points[i], &points[i - 1]));
		values[i] = points[i].y;
	}
	discordant = sort_counting_inversions(values, values + count, count);
	for (size_t i = 1; i < count; i++)
		ties_add(&in_y, values[i] == values[i - 1]);
	free(points);
	free(values);
	concordant = pairs + in_both.pairs - in_x.pairs - in_y.pairs - discordant;
	return ((double)concordant - (double)discordant) /
	       sqrt((double)(pairs - in_x.pairs) * (double)(pairs - in_y.pairs));
}
