// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/race.h"

#include <math.h>

#define MOST_SAMPLES 2000

void race_enter(struct race *race, const struct function *function, const struct code *code,
		u32 placement)
{
	*vec_add(&race->runners) = (struct runner){ function, code, placement, race->entered++,
						    .estimate = estimate_from(NULL, 0) };
}

u32 race_affordable(const struct race *race, double seconds)
{
	double round = race->harness->calibration.sample_seconds * (double)race->runners.count;

	return (u32)CLAMP(seconds / round, RACE_FEWEST_SAMPLES, MOST_SAMPLES);
}

/* Queues one shuffled round. All take part while any lacks samples, so they share the same spells.
 */
static void queue_round(struct race *race, u32 *order, bool checks_memory)
{
	random_shuffle(&race->study->random, order, race->runners.count);
	for (size_t i = 0; i < race->runners.count; i++) {
		const struct runner *runner = &race->runners.at[order[i]];

		harness_queue(race->harness,
			      study_place(race->study, runner->code, runner->placement), order[i],
			      checks_memory && !runner->samples.count);
	}
}

static int run_queue(struct race *race)
{
	struct harness *harness = race->harness;
	int err = study_run(race->study, harness, race->phase);

	if (err == -EFAULT || err == -EILSEQ) {
		const struct function *function =
			race->runners.at[harness->failure.subject].function;

		return study_report_failure(
			race->study, harness,
			function ? "a candidate" : "the baseline, at another address,", function);
	}
	vec_for_each(sample, &harness->samples.rows) {
		struct runner *runner = &race->runners.at[sample->subject];

		vec_push(&runner->samples, *sample);
		runner->estimate.undisturbed += !sample->disturbed;
	}
	return err;
}

u32 race_fewest_undisturbed(const struct race *race)
{
	u32 fewest = UINT32_MAX;

	vec_for_each(runner, &race->runners)
		fewest = MIN(fewest, runner->estimate.undisturbed);
	return fewest;
}

static u32 most_lacking(const struct race *race, u32 count)
{
	return count - MIN(count, race_fewest_undisturbed(race));
}

int race_sample(struct race *race, u32 count)
{
	size_t rounds_per_batch = MAX(harness_batch_size(race->harness) / race->runners.count, 1);
	u32 *order = xcalloc(race->runners.count, sizeof(u32));
	u32 rounds_left = RACE_OVERRUN * most_lacking(race, count), rounds;
	int err = 0;

	for (u32 i = 0; i < race->runners.count; i++)
		order[i] = i;
	while (!err &&
	       (rounds = MIN(MIN(most_lacking(race, count), rounds_left), rounds_per_batch))) {
		rounds_left -= rounds;
		for (u32 i = 0; i < rounds; i++)
			queue_round(race, order, i == 0);
		err = run_queue(race);
	}
	vec_for_each(runner, &race->runners)
		runner->estimate = estimate_from(runner->samples.at, runner->samples.count);
	free(order);
	return err;
}

static int by_cost(const void *left, const void *right)
{
	const struct runner *a = left, *b = right;

	return COMPARE(a->estimate.cost, b->estimate.cost) ?: COMPARE(a->number, b->number);
}

void race_keep_best(struct race *race, size_t count)
{
	vec_sort(&race->runners, by_cost);
	for (; race->runners.count > count; race->runners.count--)
		vec_free(&vec_last(&race->runners)->samples);
}

int race_to_the_end(struct race *race, double seconds)
{
	double stages = ceil(log2((double)race->runners.count));
	int err = 0;

	while (race->runners.count > 1 && !err) {
		/* The survivors start afresh, since their old samples are the lucky ones. */
		vec_for_each(runner, &race->runners)
			runner->samples.count = runner->estimate.undisturbed = 0;
		err = race_sample(race, race_affordable(race, seconds / stages));
		race_keep_best(race, (race->runners.count + 1) / 2);
	}
	return err;
}

void race_free(struct race *race)
{
	vec_for_each(runner, &race->runners)
		vec_free(&runner->samples);
	vec_free(&race->runners);
}
