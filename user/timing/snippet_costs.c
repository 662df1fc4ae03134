// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/snippet_costs.h"

#include <math.h>

#include "timing/replication.h"

/* The column of a sample's cost, as opposed to an event's count. */
#define COST SIZE_MAX

/* They follow the caller's snippets. */
enum ruler {
	RULER_UNIT,
	RULER_STEADY,
	RULERS
};

struct sitting {
	struct rig rig;
	size_t count; /* of the caller's snippets */
	struct sampler *sampler;
	struct replication replication;
	struct samples *samples; /* by layout, and then by loop */
	enum core_state state;
};

struct figure {
	double value, error;
};

static int keep_layout(void *context, u32 layout)
{
	return 0;
}

static int review(void *context, struct sample_batch *batch)
{
	struct sitting *sitting = context;
	struct samples *own =
		sitting->samples + (sitting->replication.taken - 1) * sitting->rig.loops.count;

	for (size_t row = 0; row < batch->samples.rows.count; row++)
		samples_append(&own[batch->samples.rows.at[row].subject], &batch->samples, row);
	return 0;
}

static int take_samples(struct sitting *sitting, struct snippet_effort effort,
			struct rig_failure *failure)
{
	struct replication *replication = &sitting->replication;
	struct rig *rig = &sitting->rig;
	size_t count = rig->loops.count;
	struct entrant *entrants = xcalloc(count, sizeof(*entrants));
	double wanted =
		rig->calibration.sample_seconds * (double)count * effort.layouts * effort.samples;
	int err;

	for (size_t i = 0; i < count; i++)
		entrants[i] = (struct entrant){ &rig->loops.at[i].version, i };
	sitting->samples = xcalloc(MOST_LAYOUTS * count, sizeof(struct samples));
	sitting->sampler = sampler_create(&rig->calibration, &rig->instrument, 1);
	*replication = (struct replication){
		{ .count = count, .entrants = entrants, .observer = { review, sitting } },
		keep_layout,
		effort.layouts,
		fmin(wanted, effort.seconds),
		effort.deadline,
	};
	err = replication_run(sitting->sampler, replication);
	sitting->state = replication_best_state(replication);
	free(entrants);
	if (!is_version_failure(err))
		return err;
	failure->snippet = replication->experiment.failure.index / 2;
	SWAP(failure->text, replication->experiment.failure.text);
	return -EFAULT;
}

static struct figure total_of(const struct sitting *sitting, u32 layout, size_t loop, size_t column)
{
	const struct samples *samples = &sitting->samples[layout * sitting->rig.loops.count + loop];
	double *values = xcalloc(samples->rows.count, sizeof(*values));
	struct estimate estimate;
	size_t count = 0;

	for (size_t row = 0; row < samples->rows.count; row++) {
		if (!sampler_admits(sitting->sampler, &samples->rows.at[row], sitting->state))
			continue;
		values[count++] = column == COST ? samples->rows.at[row].cost *
							   sitting->rig.loops.at[loop].scale
						 : (double)samples_counts(samples, row)[column];
	}
	estimate = estimate_of(values, count);
	free(values);
	if (sitting->state != CORE_ANY && count < sitting->replication.least_samples)
		return (struct figure){ NAN };
	return (struct figure){ estimate_centre(&estimate), estimate.error };
}

/* NaN if the layout has too few samples in the state. */
static struct figure per_copy(const struct sitting *sitting, u32 layout, size_t snippet,
			      size_t column)
{
	struct figure shorter = total_of(sitting, layout, 2 * snippet, column);
	struct figure longer = total_of(sitting, layout, 2 * snippet + 1, column);
	double copies = (double)sitting->rig.loops.at[2 * snippet].copies;

	return (struct figure){ (longer.value - shorter.value) / copies,
				hypot(longer.error, shorter.error) / copies };
}

/* Over the layouts, each of which has its own unit. */
static struct interval interval_of(const struct sitting *sitting, size_t snippet, size_t column,
				   const struct figure *units, double divisor)
{
	double values[MOST_LAYOUTS], errors[MOST_LAYOUTS];
	size_t count = 0;

	for (u32 layout = 0; layout < sitting->replication.taken; layout++) {
		struct figure figure = per_copy(sitting, layout, snippet, column);
		struct figure unit = units ? units[layout] : (struct figure){ 1 };

		values[count] = figure.value / unit.value / divisor;
		errors[count] = hypot(figure.error, figure.value * unit.error / unit.value) /
				unit.value / divisor;
		count += isfinite(values[count]);
	}
	return interval_over_layouts(values, errors, count);
}

/* Without a counter, a cycle is what the steady ruler shows in the same layout. */
static void find_cycles(const struct sitting *sitting, struct figure *cycles)
{
	double whole;

	for (u32 layout = 0; layout < sitting->replication.taken; layout++)
		cycles[layout] = per_copy(sitting, layout, sitting->count + RULER_STEADY, COST);
	whole = round(1 / interval_of(sitting, sitting->count + RULER_UNIT, COST, cycles, 1).mean);
	for (u32 layout = 0; layout < sitting->replication.taken; layout++) {
		cycles[layout].value /= fmax(whole, 1);
		cycles[layout].error /= fmax(whole, 1);
	}
}

static void sum_up(const struct sitting *sitting, const struct snippet *const *snippets,
		   struct snippet_costs *costs)
{
	const struct rig *rig = &sitting->rig;
	struct figure cycles[MOST_LAYOUTS];

	costs->backend = harness_backend(rig->harness);
	costs->unit = calibration_unit(&rig->calibration);
	costs->state = sitting->state;
	vec_for_each(column, &harness_counting(rig->harness)->list.columns)
		words_add(&costs->events, *column);
	for (size_t i = 0; i < sitting->replication.taken * rig->loops.count; i++)
		costs->samples += sitting->samples[i].rows.count;
	find_cycles(sitting, cycles);
	for (size_t i = 0; i < sitting->count; i++) {
		costs->of[i].cycles = interval_of(sitting, i, COST,
						  rig->calibration.counts_cycles ? NULL : cycles,
						  snippets[i]->units);
		for (size_t event = 0; event < costs->events.count; event++)
			costs->of[i].events[event] =
				interval_of(sitting, i, event, NULL, snippets[i]->units);
	}
}

static void sitting_free(struct sitting *sitting)
{
	for (size_t i = 0; i < sitting->replication.taken * sitting->rig.loops.count; i++)
		samples_free(&sitting->samples[i]);
	free(sitting->samples);
	replication_free(&sitting->replication);
	sampler_free(sitting->sampler);
	rig_close(&sitting->rig);
}

int snippet_costs_measure(const struct snippet *const *snippets, size_t count,
			  const struct harness_options *options, struct snippet_effort effort,
			  struct snippet_costs *costs)
{
	VEC(const struct snippet *) all = { 0 };
	struct sitting sitting = { .count = count };
	struct snippet rulers[RULERS];
	int err;

	*costs = (struct snippet_costs){ xcalloc(count, sizeof(*costs->of)) };
	snippet_make_rulers(&rulers[RULER_UNIT], &rulers[RULER_STEADY]);
	for (size_t i = 0; i < count + RULERS; i++)
		vec_push(&all, i < count ? snippets[i] : &rulers[i - count]);
	err = rig_open(&sitting.rig, all.at, all.count, *options, effort.cycles, &costs->failure);
	err = err ?: take_samples(&sitting, effort, &costs->failure);
	if (!err)
		sum_up(&sitting, snippets, costs);
	/* A ruler fails only if a snippet has wrecked what it runs in. */
	costs->failure.snippet = MIN(costs->failure.snippet, count - 1);
	sitting_free(&sitting);
	for (size_t i = 0; i < RULERS; i++)
		snippet_free(&rulers[i]);
	vec_free(&all);
	return err;
}

void snippet_costs_free(struct snippet_costs *costs)
{
	free(costs->of);
	words_free(&costs->events);
	buffer_free(&costs->failure.text);
	*costs = (struct snippet_costs){ 0 };
}
