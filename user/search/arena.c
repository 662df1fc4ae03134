// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/arena.h"

#include <math.h>

#include "base/numbers.h"

#define VARIANTS_PER_REFERENCE 4
#define ATTEMPTS 3
/* A disturbance that has spared fewer than this share of the samples, for this long, is normal. */
#define HOPELESS_SHARE 0.03
#define HOPELESS_SECONDS 0.3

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

/*
 * A core may never be quiet, and a long call always meets an interrupt. But where the run has seen
 * better, it waits: a search on disturbed samples would undo what it found on quiet ones.
 */
static u32 avoidable_disturbances(const struct arena *arena)
{
	const struct weather *weather = &arena->weather;
	double taken = (double)weather->taken;

	if (taken * arena->study->harness->calibration.sample_seconds < HOPELESS_SECONDS ||
	    (double)weather->quiet > HOPELESS_SHARE * taken)
		return UINT32_MAX;
	return (double)weather->uninterrupted > HOPELESS_SHARE * taken ? ~(u32)DISTURBED_CANARY : 0;
}

static void note_weather(struct arena *arena)
{
	vec_for_each(sample, &arena->study->harness->samples.rows) {
		arena->weather.taken++;
		arena->weather.quiet += !sample->disturbed;
		arena->weather.uninterrupted += !(sample->disturbed & ~(u32)DISTURBED_CANARY);
	}
}

/* The mean of the middle half of a subject's usable samples, or NaN. */
static double cost_of(struct arena *arena, u32 subject)
{
	u32 spoiling = avoidable_disturbances(arena);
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
		note_weather(arena);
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
