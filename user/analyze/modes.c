// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/modes.h"

#include <math.h>

#include "analyze/statistics.h"

#define FEWEST_MEMBERS 3
#define SMALLEST_SHARE 0.1
/* Between neighbouring modes: in their own deviations, and as a share of the cost. */
#define LEAST_DEVIATIONS 12
#define LEAST_DISTANCE 0.01

static bool are_apart(struct moments low, struct moments high)
{
	double deviation = sqrt((low.squares + high.squares) / (low.count + high.count - 2));

	return high.mean - low.mean > fmax(LEAST_DEVIATIONS * deviation, LEAST_DISTANCE * low.mean);
}

/* Adds a cut at the widest gap that leaves `fewest` values on both sides. */
static bool cut_once_more(const double *sorted, size_t fewest, size_t *cuts, u32 groups)
{
	size_t place = 0;
	double widest = 0;

	for (u32 group = 0; group < groups; group++)
		for (size_t i = cuts[group] + fewest; i + fewest <= cuts[group + 1]; i++)
			if (sorted[i] - sorted[i - 1] > widest) {
				widest = sorted[i] - sorted[i - 1];
				place = i;
			}
	if (!place)
		return false;
	cuts[groups + 1] = place;
	for (size_t i = groups + 1; cuts[i] < cuts[i - 1]; i--)
		SWAP(cuts[i], cuts[i - 1]);
	return true;
}

u32 modes_count(const double *sorted, size_t count)
{
	size_t fewest = MAX(FEWEST_MEMBERS, (size_t)(SMALLEST_SHARE * (double)count));
	size_t cuts[MOST_MODES + 1] = { 0, count };
	u32 modes = 1;

	for (u32 groups = 1; groups < MOST_MODES && cut_once_more(sorted, fewest, cuts, groups);
	     groups++) {
		bool all_apart = true;

		for (u32 i = 1; i <= groups && all_apart; i++)
			all_apart =
				are_apart(moments_of(sorted + cuts[i - 1], cuts[i] - cuts[i - 1]),
					  moments_of(sorted + cuts[i], cuts[i + 1] - cuts[i]));
		modes = all_apart ? groups + 1 : modes;
	}
	return modes;
}
