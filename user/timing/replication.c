// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/replication.h"

#include <math.h>

#include "base/process.h"

#define LEAST_SAMPLES 5
#define ATTEMPTS 2
#define NO_REFERENCE SIZE_MAX

/* An entrant with no samples at all has dropped out, and is no reason to leave a layout out. */
static bool counts_for(const struct replication *replication, u32 layout, enum core_state state)
{
	const struct result *results = replication->results[layout];

	for (size_t i = 0; i < replication->experiment.count; i++)
		if (results[i].in[state].samples <
			    (state == CORE_ANY ? 1 : replication->least_samples) &&
		    (results[i].in[CORE_ANY].samples || !replication->experiment.on_failure))
			return false;
	return true;
}

u32 replication_count(const struct replication *replication, enum core_state state)
{
	u32 count = 0;

	for (u32 layout = 0; layout < replication->taken; layout++)
		count += counts_for(replication, layout, state);
	return count;
}

static double grace_of(const struct replication *replication)
{
	return replication->is_required ? INFINITY : STOP_GRACE_SECONDS;
}

static bool wants_more(const struct replication *replication)
{
	if (replication->taken == MOST_LAYOUTS || stop_overdue(grace_of(replication)))
		return false;
	return replication->taken < replication->layouts ||
	       (replication_count(replication, CORE_QUIET) < replication->layouts &&
		seconds_now() < replication->deadline && !stop_requested());
}

int replication_run(struct sampler *sampler, struct replication *replication)
{
	struct experiment *experiment = &replication->experiment;
	u32 samples = sampler_affordable(sampler, experiment->count,
					 replication->seconds / replication->layouts);
	int err = 0;

	replication->least_samples = MIN(samples, LEAST_SAMPLES);
	while (!err && wants_more(replication)) {
		bool can_retake = seconds_now() + replication->seconds < replication->deadline;

		err = replication->arrange(experiment->context, replication->taken);
		if (err)
			break;
		experiment->caller = replication->taken;
		experiment->results = xcalloc(experiment->count, sizeof(struct result));
		replication->results[replication->taken++] = experiment->results;
		err = sampler_run(
			sampler, experiment,
			(struct stopping_rule){ samples, CORE_QUIET, can_retake ? ATTEMPTS : 1,
						.together = true, .grace = grace_of(replication) });
	}
	return err;
}

void replication_free(struct replication *replication)
{
	while (replication->taken)
		free(replication->results[--replication->taken]);
	buffer_free(&replication->experiment.failure.text);
}

enum core_state replication_best_state(const struct replication *replication)
{
	u32 enough =
		CLAMP((replication->layouts + 1) / 2, LAYOUTS_FOR_INTERVAL, replication->layouts);
	enum core_state state = CORE_QUIET;

	while (state != CORE_ANY && replication_count(replication, state) < enough)
		state++;
	return state;
}

u64 replication_samples(const struct replication *replication, size_t entrant,
			enum core_state state)
{
	u64 samples = 0;

	for (u32 layout = 0; layout < replication->taken; layout++)
		if (counts_for(replication, layout, state))
			samples += replication->results[layout][entrant].in[state].samples;
	return samples;
}

struct interval replication_ratio(const struct replication *replication, size_t entrant,
				  size_t reference, enum core_state state)
{
	static const struct estimate unit = { .cost = 1, .median = 1 };
	double logs[MOST_LAYOUTS], errors[MOST_LAYOUTS];
	struct interval interval;
	size_t count = 0;

	for (u32 layout = 0; layout < replication->taken; layout++) {
		const struct result *results = replication->results[layout];
		const struct estimate *own = &results[entrant].in[state];
		const struct estimate *other =
			reference == NO_REFERENCE ? &unit : &results[reference].in[state];

		if (!counts_for(replication, layout, state))
			continue;
		logs[count] = log(estimate_centre(own) / estimate_centre(other));
		errors[count++] = hypot(own->error / own->cost, other->error / other->cost);
	}
	interval = interval_over_layouts(logs, errors, count);
	return (struct interval){ exp(interval.mean), exp(interval.low), exp(interval.high) };
}

struct interval replication_cost(const struct replication *replication, size_t entrant,
				 enum core_state state)
{
	return replication_ratio(replication, entrant, NO_REFERENCE, state);
}
