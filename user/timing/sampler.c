// SPDX-License-Identifier: GPL-2.0-or-later
#include "timing/sampler.h"

#include <math.h>

#include "base/process.h"
#include "exec/readings.h"
#include "timing/core_monitor.h"

/* A batch is worth its overhead, yet ends soon. */
#define BATCH_SECONDS 0.01
#define LARGEST_BATCH 512
/* Where instruments take turns, each gets this many samples in a row if they fit this time. */
#define TURN_SAMPLES 12
#define TURN_SECONDS 0.001
#define MOST_AFFORDABLE 2000
#define CALLERS 8

struct sampler {
	struct instrument *instrument;
	struct core_monitor monitor;
	struct random random;
	VEC(struct observer) observers;
	u32 next_caller;

	struct readings readings;
	struct sample_batch batch;
};

struct queued {
	u32 index, subject;
};

struct kept {
	u32 index;
	struct sample sample;
};

/* An experiment under way. Its tallies count what is queued as if it had gone well. */
struct sitting {
	struct sampler *sampler;
	struct experiment *experiment;
	struct stopping_rule rule;
	struct tally *tallies;
	u32 *due;
	u32 burst, first_caller;
	u64 taken, until_reference;
	bool takes_turns, has_run;

	struct instrument *instrument; /* that has the queue */
	VEC(struct queued) queue;
	VEC(struct kept) kept;
};

struct sampler *sampler_create(const struct calibration *calibration, struct instrument *instrument,
			       u64 seed)
{
	return xmemdup(&(struct sampler){ instrument, core_monitor_make(calibration), { seed } },
		       sizeof(struct sampler));
}

static void clear_notes(struct trace_notes *notes)
{
	vec_for_each(hit, &notes->hits)
		free(hit->source);
	vec_free(&notes->hits);
	*notes = (struct trace_notes){ 0 };
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	readings_free(&sampler->readings);
	samples_free(&sampler->batch.samples);
	vec_free(&sampler->observers);
	free(sampler);
}

void sampler_observe(struct sampler *sampler, struct observer observer)
{
	vec_push(&sampler->observers, observer);
}

double sampler_sample_seconds(const struct sampler *sampler)
{
	return sampler->monitor.calibration->sample_seconds;
}

u32 sampler_affordable(const struct sampler *sampler, size_t count, double seconds)
{
	return (u32)CLAMP(seconds / sampler_sample_seconds(sampler) / (double)count, 1,
			  MOST_AFFORDABLE);
}

enum core_state sampler_attainable_state(const struct sampler *sampler)
{
	return core_monitor_attainable(&sampler->monitor);
}

bool sampler_admits(const struct sampler *sampler, const struct sample *sample,
		    enum core_state state)
{
	return core_monitor_admits(&sampler->monitor, sample, state);
}

bool sampler_is_quiet_now(const struct sampler *sampler)
{
	return sampler->monitor.recently_quiet > 0.5;
}

static struct entrant entrant_at(const struct sitting *sitting, size_t index)
{
	const struct experiment *experiment = sitting->experiment;
	struct entrant entrant = index == experiment->count ? experiment->reference
				 : experiment->entrants
					 ? experiment->entrants[index]
					 : experiment->entrant_at(experiment->context, index);

	entrant.instrument = entrant.instrument ?: sitting->sampler->instrument;
	return entrant;
}

static void make_batch(struct sitting *sitting)
{
	struct sampler *sampler = sitting->sampler;
	const struct calibration *calibration = sampler->monitor.calibration;
	const struct readings *readings = &sampler->readings;
	struct samples *samples = &sampler->batch.samples;

	sampler->batch.phase = sitting->experiment->phase;
	sampler->batch.instrument = sitting->instrument;
	sampler->batch.readings = readings;
	samples_clear(samples);
	samples->event_count = readings->event_count;
	vec_for_each(count, &readings->counts)
		vec_push(&samples->counts, *count);
	for (size_t i = 0; i < readings->rows.count; i++)
		*vec_add(&samples->rows) =
			(struct sample){ sitting->queue.at[i].subject,
					 .time = (float)((double)(s64)(readings->rows.at[i].start -
								       calibration->epoch) /
							 calibration->ticks_per_second),
					 .ticks = readings->rows.at[i].ticks };
	core_monitor_judge(&sampler->monitor, readings->rows.at, readings->rows.count,
			   &sitting->instrument->usual, samples->rows.at);
}

static int take_in_batch(struct sitting *sitting)
{
	struct sampler *sampler = sitting->sampler;
	const struct experiment *experiment = sitting->experiment;
	int err = 0;

	make_batch(sitting);
	vec_for_each(observer, &sampler->observers)
		err = err ?: observer->review(observer->context, &sampler->batch);
	for (size_t i = 0; i < sitting->queue.count; i++) {
		struct kept kept = { sitting->queue.at[i].index,
				     sampler->batch.samples.rows.at[i] };

		if (kept.index < experiment->count &&
		    !core_monitor_admits(&sampler->monitor, &kept.sample, sitting->rule.state))
			sitting->tallies[kept.index].admitted--;
		if (experiment->results)
			vec_push(&sitting->kept, kept);
	}
	if (!err && experiment->observer.review)
		err = experiment->observer.review(experiment->observer.context, &sampler->batch);
	clear_notes(&sampler->batch.trace);
	return err;
}

static int withdraw(struct sitting *sitting, int err)
{
	struct experiment *experiment = sitting->experiment;

	for (size_t i = 0; i < experiment->count; i++)
		if (entrant_at(sitting, i).instrument == sitting->instrument)
			sitting->tallies[i] = TALLY_WITHDRAWN;
	experiment->on_failure(experiment->context, &experiment->failure, err);
	buffer_free(&experiment->failure.text);
	return 0;
}

static int flush(struct sitting *sitting)
{
	struct experiment *experiment = sitting->experiment;
	struct readings *readings = &sitting->sampler->readings;
	int err;

	if (!sitting->queue.count)
		return 0;
	readings_clear(readings);
	err = sitting->instrument->ops->run(sitting->instrument, readings, &experiment->failure);
	if (is_version_failure(err))
		experiment->failure.index = sitting->queue.at[experiment->failure.index].index;
	if (!err)
		err = take_in_batch(sitting);
	else if (is_version_failure(err) && experiment->on_failure)
		err = withdraw(sitting, err);
	sitting->queue.count = 0;
	sitting->has_run = true;
	return err;
}

/* Few samples share one caller, or which of them are admitted would decide a comparison. */
static u32 caller_for(const struct sitting *sitting, u32 taken)
{
	if (sitting->experiment->caller != CALLER_VARIES)
		return sitting->experiment->caller;
	return sitting->first_caller + (sitting->rule.samples < 2 * CALLERS ? 0 : taken);
}

static int enqueue(struct sitting *sitting, size_t index, u32 caller, bool checks_memory)
{
	size_t room = (size_t)CLAMP(BATCH_SECONDS / sampler_sample_seconds(sitting->sampler), 1,
				    LARGEST_BATCH);
	struct entrant entrant = entrant_at(sitting, index);

	entrant.instrument->ops->queue(entrant.instrument,
				       (struct request){ entrant.version, caller, checks_memory });
	sitting->instrument = entrant.instrument;
	*vec_add(&sitting->queue) = (struct queued){ index, entrant.subject };
	return sitting->queue.count >= room ? flush(sitting) : 0;
}

static bool is_late(const struct sitting *sitting)
{
	return !sitting->queue.count && sitting->has_run &&
	       (stop_overdue(sitting->rule.grace) ||
		(sitting->rule.deadline && seconds_now() > sitting->rule.deadline));
}

static int visit(struct sitting *sitting, size_t index)
{
	const struct experiment *experiment = sitting->experiment;
	struct tally *tally = &sitting->tallies[index];
	int err = 0;

	if (sitting->takes_turns && entrant_at(sitting, index).instrument != sitting->instrument)
		err = flush(sitting);
	for (u32 i = 0; i < sitting->burst && tally->taken != UINT32_MAX && !err; i++) {
		u32 caller = caller_for(sitting, tally->taken);

		if (experiment->reference_interval && !sitting->until_reference--) {
			sitting->until_reference = experiment->reference_interval - 1;
			err = enqueue(sitting, experiment->count, caller, false);
		}
		if (err)
			break;
		sitting->taken++;
		tally->admitted++;
		err = enqueue(sitting, index, caller, !tally->taken++);
	}
	return err;
}

/* Keeps the order within each instrument, and among their first entrants. */
static void group_by_instrument(const struct sitting *sitting, size_t count)
{
	u32 *due = sitting->due;

	for (size_t done = 0; done < count;) {
		const struct instrument *instrument = entrant_at(sitting, due[done++]).instrument;

		for (size_t i = done; i < count; i++)
			if (entrant_at(sitting, due[i]).instrument == instrument)
				SWAP(due[done++], due[i]);
	}
}

static size_t list_lacking(const struct sitting *sitting, u32 taken_below, u32 admitted_below)
{
	size_t count = 0;

	for (size_t i = 0; i < sitting->experiment->count; i++)
		if (sitting->tallies[i].taken < taken_below &&
		    sitting->tallies[i].admitted < admitted_below)
			sitting->due[count++] = i;
	return count;
}

/* The next round follows from the tallies alone, so a resumed run picks up in the middle of one. */
static size_t list_due(const struct sitting *sitting)
{
	const struct stopping_rule *rule = &sitting->rule;
	u32 round = rule->samples, most = MAX(rule->attempts, 1) * rule->samples;
	u64 affordable = rule->most_taken ? rule->most_taken - MIN(sitting->taken, rule->most_taken)
					  : UINT64_MAX;
	size_t count;

	for (size_t i = 0; i < sitting->experiment->count; i++)
		round = MIN(round, sitting->tallies[i].taken);
	if (round < rule->samples)
		return list_lacking(sitting, round + 1, UINT32_MAX);
	for (u32 wanted = rule->enough ?: rule->samples;
	     (count = list_lacking(sitting, most, wanted)) > affordable / 2;)
		wanted = wanted * 3 / 4;
	return count && rule->together ? list_lacking(sitting, most, UINT32_MAX) : count;
}

static int run_rounds(struct sitting *sitting)
{
	const struct experiment *experiment = sitting->experiment;
	int err = 0;

	while (!err && !is_late(sitting)) {
		size_t count = list_due(sitting);

		if (!count && !sitting->queue.count)
			break;
		random_shuffle(&sitting->sampler->random, sitting->due, count);
		if (sitting->takes_turns)
			group_by_instrument(sitting, count);
		for (size_t i = 0; i < count && !err && !is_late(sitting); i++)
			err = visit(sitting, sitting->due[i]);
		/* The reference stands on both sides of what it is compared with. */
		if (!count && experiment->reference_interval && experiment->results)
			err = enqueue(sitting, experiment->count, caller_for(sitting, 0), false);
		/* Turns need never fill a batch, and time is checked only between batches. */
		if (!err && (!count || sitting->takes_turns))
			err = flush(sitting);
	}
	return err;
}

/* Several instruments take turns, in which each of their entrants gets a burst of samples. */
static void plan_turns(struct sitting *sitting)
{
	const struct experiment *experiment = sitting->experiment;
	double turn = fmin(TURN_SECONDS / sampler_sample_seconds(sitting->sampler), TURN_SAMPLES);
	size_t alike = 0;

	for (size_t i = 0; i < experiment->count && experiment->entrants; i++)
		alike += experiment->entrants[i].instrument == experiment->entrants[0].instrument;
	sitting->takes_turns = alike && alike < experiment->count;
	sitting->burst = 1;
	if (sitting->takes_turns)
		sitting->burst =
			(u32)CLAMP(turn / (double)alike, 1, MAX(sitting->rule.samples / 2, 1));
}

static int by_index(const void *a, const void *b)
{
	return COMPARE(((const struct kept *)a)->index, ((const struct kept *)b)->index);
}

static void fill_results(struct sitting *sitting)
{
	const struct experiment *experiment = sitting->experiment;
	double *costs = xcalloc(sitting->kept.count, sizeof(*costs));
	size_t first = 0, end = 0;

	vec_sort(&sitting->kept, by_index);
	for (size_t i = 0; i < experiment->count + !!experiment->reference_interval;
	     i++, first = end) {
		while (end < sitting->kept.count && sitting->kept.at[end].index == i)
			end++;
		for (enum core_state state = 0; state < CORE_STATES; state++) {
			size_t count = 0;

			for (size_t row = first; row < end; row++)
				if (core_monitor_admits(&sitting->sampler->monitor,
							&sitting->kept.at[row].sample, state))
					costs[count++] = sitting->kept.at[row].sample.cost;
			experiment->results[i].in[state] = estimate_of(costs, count);
		}
	}
	free(costs);
}

int sampler_run(struct sampler *sampler, struct experiment *experiment, struct stopping_rule rule)
{
	struct sitting sitting = { sampler,
				   experiment,
				   rule,
				   experiment->tallies
					   ?: xcalloc(experiment->count, sizeof(struct tally)),
				   xcalloc(experiment->count, sizeof(u32)),
				   .first_caller = sampler->next_caller++ };
	int err;

	plan_turns(&sitting);
	for (size_t i = 0; i < experiment->count; i++)
		sitting.taken += sitting.tallies[i].taken;
	err = run_rounds(&sitting);
	if (experiment->results)
		fill_results(&sitting);
	if (!experiment->tallies)
		free(sitting.tallies);
	free(sitting.due);
	vec_free(&sitting.queue);
	vec_free(&sitting.kept);
	return err;
}

enum core_state results_common_state(const struct result *results, size_t count, u32 least)
{
	enum core_state state = CORE_QUIET;

	for (size_t i = 0; i < count && state != CORE_ANY;) {
		if (results[i++].in[state].samples < least) {
			state++;
			i = 0;
		}
	}
	return state;
}
