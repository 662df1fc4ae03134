// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/core_monitor.h"

#include <math.h>

#include "base/numbers.h"

/* A canary this much slower than on a quiet core has had company. */
#define CANARY_TOLERANCE 1.15
/* No core is this much faster than it was calibrated, so the clock has jumped. */
#define IMPOSSIBLE_SPEED 4
/* No version is this much faster than the others of its instrument. */
#define IMPOSSIBLE_GAIN 8
#define USUAL_COST_EVIDENCE 8
#define USUAL_COST_STEP 1.02
/* A disturbance that has spared fewer than this share of the samples, for this long, is normal. */
#define HOPELESS_SHARE 0.03
#define HOPELESS_SECONDS 0.3
/* Timer ticks come every 1 to 10 ms, and cost a few microseconds. */
#define UNAVOIDABLY_LONG_SECONDS 1e-3
#define RECENT_SAMPLES 256

struct core_monitor core_monitor_make(const struct calibration *calibration)
{
	return (struct core_monitor){ calibration, calibration->canary_floor, .recently_quiet = 1 };
}

static void remember_metronome(struct core_monitor *monitor, double ticks)
{
	if (monitor->metronome_count == METRONOME_HISTORY)
		memmove(monitor->metronomes, monitor->metronomes + 1,
			--monitor->metronome_count * sizeof(double));
	monitor->metronomes[monitor->metronome_count++] = ticks;
}

/*
 * How much longer a cycle is than at calibration, by the latest readings. One alone would be too
 * coarse where the clock moves in steps, and frequencies last for milliseconds. An interrupt can
 * only lengthen a reading, so the upper half is left out.
 */
static double current_slowdown(const struct core_monitor *monitor)
{
	double sorted[METRONOME_HISTORY];
	size_t count = monitor->metronome_count;

	memcpy(sorted, monitor->metronomes, count * sizeof(double));
	numbers_sort(sorted, count);
	return count < 3 ? 1
			 : numbers_mean(sorted, (count + 1) / 2) / monitor->calibration->metronome;
}

/* The run may have begun in a slow spell, so the floor falls when the core is seen to be faster. */
static void note_canary(struct core_monitor *monitor, double ticks)
{
	monitor->canaries[monitor->canary_count++] = ticks;
	if (monitor->canary_count < CANARY_HISTORY)
		return;
	numbers_sort(monitor->canaries, CANARY_HISTORY);
	monitor->canary_count = 0;
	/*
	 * Smaller falls are the error of the frequency. Over hours they would add up to a floor
	 * that no quiet core reaches.
	 */
	if (monitor->canaries[CANARY_HISTORY / 2] * sqrt(CANARY_TOLERANCE) < monitor->canary_floor)
		monitor->canary_floor = monitor->canaries[CANARY_HISTORY / 2];
}

static u32 judge_canary(struct core_monitor *monitor, const struct reading *reading,
			double slowdown)
{
	double faster = fmin(reading->canary_before, reading->canary_after) / slowdown;
	double slower = fmax(reading->canary_before, reading->canary_after) / slowdown;

	if (faster * IMPOSSIBLE_SPEED < monitor->canary_floor && faster * IMPOSSIBLE_SPEED < slower)
		return DISTURBED_IMPOSSIBLE;
	note_canary(monitor, slower);
	if (monitor->calibration->has_neighbour ||
	    slower <= CANARY_TOLERANCE * monitor->canary_floor)
		return 0;
	return DISTURBED_CANARY |
	       (faster <= CANARY_TOLERANCE * monitor->canary_floor ? DISTURBED_UNSETTLED : 0);
}

/* It starts at the least of a few costs, and then creeps towards their median. */
static bool is_possible(struct usual_cost *usual, double cost)
{
	if (usual->evidence < USUAL_COST_EVIDENCE) {
		usual->value = usual->evidence++ ? fmin(usual->value, cost) : cost;
		return true;
	}
	usual->value *= cost > usual->value ? USUAL_COST_STEP : 1 / USUAL_COST_STEP;
	return cost * IMPOSSIBLE_GAIN > usual->value;
}

static void count_sample(struct core_monitor *monitor, const struct sample *sample)
{
	bool is_quiet = core_monitor_admits(monitor, sample, CORE_QUIET);

	monitor->samples++;
	monitor->uninterrupted += !(sample->disturbed & DISTURBED_INTERRUPT);
	monitor->quiet += is_quiet;
	monitor->recently_quiet += (is_quiet - monitor->recently_quiet) / RECENT_SAMPLES;
}

void core_monitor_judge(struct core_monitor *monitor, const struct reading *readings, size_t count,
			struct usual_cost *usual, struct sample *samples)
{
	bool has_metronome = monitor->calibration->metronome > 0;

	/* The samples of one stretch share a frequency, so that its error is not in their ratios.
	 */
	for (size_t start = 0, end; start < count; start = end) {
		double slowdown;

		end = count - start < 2 * (size_t)METRONOME_HISTORY ? count
								    : start + METRONOME_HISTORY;
		for (size_t i = start; i < end; i++)
			if (readings[i].metronome * IMPOSSIBLE_SPEED >
			    monitor->calibration->metronome)
				remember_metronome(monitor, readings[i].metronome);
		slowdown = has_metronome ? current_slowdown(monitor) : 1;
		for (size_t i = start; i < end; i++) {
			double cost = readings[i].cost / (readings[i].is_counted ? 1 : slowdown);

			samples[i].cost = (float)cost;
			samples[i].disturbed =
				judge_canary(monitor, &readings[i], slowdown) |
				(readings[i].is_interrupted ? DISTURBED_INTERRUPT : 0) |
				(readings[i].is_unwatched ? DISTURBED_UNWATCHED : 0) |
				(is_possible(usual, cost) ? 0 : DISTURBED_IMPOSSIBLE);
			count_sample(monitor, &samples[i]);
		}
	}
}

static bool is_hopeless(const struct core_monitor *monitor, u64 spared)
{
	double samples = (double)monitor->samples;

	return samples * monitor->calibration->sample_seconds > HOPELESS_SECONDS &&
	       (double)spared < HOPELESS_SHARE * samples;
}

bool core_monitor_admits(const struct core_monitor *monitor, const struct sample *sample,
			 enum core_state state)
{
	u32 canary = sample->disturbed & (DISTURBED_CANARY | DISTURBED_UNSETTLED);

	if (sample->disturbed & DISTURBED_IMPOSSIBLE)
		return false;
	if (state == CORE_ANY)
		return true;
	if (sample->disturbed & DISTURBED_INTERRUPT &&
	    monitor->calibration->sample_seconds < UNAVOIDABLY_LONG_SECONDS &&
	    !is_hopeless(monitor, monitor->uninterrupted))
		return false;
	return canary == (state == CORE_SHARED ? DISTURBED_CANARY : 0);
}

/* Where the run has seen better it waits: a search on a shared core would undo what it had found.
 */
enum core_state core_monitor_attainable(const struct core_monitor *monitor)
{
	return is_hopeless(monitor, monitor->quiet) ? CORE_SHARED : CORE_QUIET;
}
