// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/arena.h"

#include <math.h>

#include "base/numbers.h"

#define VARIANTS_PER_REFERENCE 4
#define ATTEMPTS 3
/* On a core that is hardly ever quiet, a slow canary is the best that can be had. */
#define HOPELESS_SHARE 0.97
#define SHARE_MEMORY 20000

static void queue_all(struct arena *arena, struct variant reference, const struct variant *variants,
		      size_t count, u32 repeats, const double *ratios)
{
	struct harness *harness = arena->study->harness;
	size_t queued = 0;

	for (u32 repeat = 0; repeat < repeats; repeat++) {
		for (size_t i = 0; i < count; i++) {
			if (isfinite(ratios[i]))
				continue;
			if (queued++ % MIN(count, VARIANTS_PER_REFERENCE) == 0)
				harness_queue(harness, reference, count, false);
			harness_queue(harness, variants[i], i, repeat == 0);
		}
	}
	harness_queue(harness, reference, count, false);
}

/* The mean of the middle half of a subject's usable samples, or NaN. */
static double cost_of(struct arena *arena, u32 subject)
{
	u32 spoiling =
		arena->disturbed_share > HOPELESS_SHARE ? ~(u32)DISTURBED_CANARY : UINT32_MAX;
	size_t trimmed;

	arena->costs.count = 0;
	vec_for_each(sample, &arena->study->harness->samples.rows)
		if (sample->subject == subject && !(sample->disturbed & spoiling))
			vec_push(&arena->costs, sample->cost);
	if (!arena->costs.count)
		return NAN;
	numbers_sort(arena->costs.at, arena->costs.count);
	trimmed = (arena->costs.count + 1) / 4;
	return numbers_mean(arena->costs.at + trimmed, arena->costs.count - 2 * trimmed);
}

int arena_compare(struct arena *arena, struct variant reference, const struct variant *variants,
		  size_t count, u32 repeats, double *ratios)
{
	struct study *study = arena->study;
	size_t missing = count;

	for (size_t i = 0; i < count; i++)
		ratios[i] = INFINITY;
	for (int attempt = 0; attempt < ATTEMPTS && missing; attempt++) {
		double reference_cost;
		int err;

		queue_all(arena, reference, variants, count, repeats, ratios);
		err = study_run(study, study->harness, NULL);
		if (err)
			return err;
		vec_for_each(sample, &study->harness->samples.rows)
			arena->disturbed_share +=
				(!!sample->disturbed - arena->disturbed_share) / SHARE_MEMORY;
		reference_cost = cost_of(arena, count);
		for (size_t i = 0; i < count; i++) {
			double ratio = cost_of(arena, i) / reference_cost;

			ratios[i] = isnan(ratio) ? ratios[i] : ratio;
			missing -= !isnan(ratio);
		}
	}
	return 0;
}

void arena_free(struct arena *arena)
{
	vec_free(&arena->costs);
}
