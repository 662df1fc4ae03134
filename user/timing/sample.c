// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/sample.h"

double samples_mean_count(const struct samples *samples, size_t event)
{
	double sums[2] = { 0 }, rows[2] = { 0 };

	for (size_t i = 0; i < samples->rows.count; i++) {
		bool is_disturbed = samples->rows.at[i].disturbed;

		sums[is_disturbed] += (double)samples->counts.at[i * samples->event_count + event];
		rows[is_disturbed]++;
	}
	return rows[false] ? sums[false] / rows[false] : sums[true] / rows[true];
}

void samples_append(struct samples *to, const struct samples *from, size_t row)
{
	to->event_count = from->event_count;
	vec_push(&to->rows, from->rows.at[row]);
	for (size_t i = 0; i < from->event_count; i++)
		vec_push(&to->counts, samples_counts(from, row)[i]);
}

void samples_clear(struct samples *samples)
{
	samples->rows.count = samples->counts.count = 0;
}

void samples_free(struct samples *samples)
{
	vec_free(&samples->rows);
	vec_free(&samples->counts);
}

struct estimate estimate_from(const struct sample *samples, size_t count)
{
	double *costs = xcalloc(count, sizeof(*costs));
	size_t used = 0, undisturbed = 0, unwatched = 0;
	u32 excluded;
	struct estimate estimate;

	for (size_t i = 0; i < count; i++) {
		undisturbed += !samples[i].disturbed;
		unwatched += samples[i].disturbed == DISTURBED_UNWATCHED;
	}
	excluded = undisturbed ? UINT32_MAX
		   : unwatched ? ~(u32)DISTURBED_UNWATCHED
			       : DISTURBED_IMPOSSIBLE;
	for (size_t i = 0; i < count; i++)
		if (!(samples[i].disturbed & excluded))
			costs[used++] = samples[i].cost;
	estimate = estimate_of(costs, used);
	estimate.samples = count;
	estimate.undisturbed = undisturbed;
	free(costs);
	return estimate;
}
