// SPDX-License-Identifier: GPL-2.0-or-later
/* Timing contenders. Each needs an image of its own, so their processes take short turns. */
#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "base/numbers.h"
#include "base/progress.h"
#include "sched/flow.h"
#include "search/contest.h"
#include "target/x86/layout.h"

#define TURN_SECONDS 0.001
#define LONGEST_TURN 8
#define FEWEST_UNDISTURBED 3
#define OVERRUN 3
#define FUNCTION_ALIGNMENT 16
/* For each contender. */
#define PLACEMENT_SECONDS 0.04
#define HEAT_SECONDS 0.012
#define CONFIDENCE 0.99

struct lane {
	struct contender *contender;
	u32 lead, undisturbed;
	VEC(struct sample) samples;
};

void contender_start(const struct contest *contest, struct contender *contender, u64 layout_seed)
{
	struct harness_options options = contest->options;

	options.layout_seed = layout_seed;
	options.caller = (u32)(layout_seed >> 1);
	if (!contender_is_verified(contender) ||
	    !harness_open(&contender->workload, &options, &contender->harness))
		return;
	contender->standing = STANDING_CRASHED;
	buffer_printf(&contender->why, "it cannot be timed: it fails, or does not repeat itself");
}

void contender_stop(struct contender *contender)
{
	harness_close(contender->harness);
	contender->harness = NULL;
}

static void take_turn(struct contest *contest, struct lane *lane)
{
	u32 count = (u32)CLAMP(TURN_SECONDS / contest->calibration.sample_seconds, 1, LONGEST_TURN);
	struct contender *contender = lane->contender;
	struct harness *harness = contender->harness;
	int err;

	for (u32 i = 0; i < count; i++)
		harness_queue(harness, (struct variant){ &contender->code, lane->lead }, 0,
			      !i && !lane->samples.count);
	/* All are judged by one idea of a quiet core. */
	harness->calibration = contest->calibration;
	err = harness_run(harness);
	contest->calibration = harness->calibration;
	if (err) {
		contender->standing = err == -EILSEQ ? STANDING_WRONG : STANDING_CRASHED;
		buffer_printf(&contender->why, "while being timed, it %s",
			      harness->failure.text.size ? buffer_text(&harness->failure.text)
							 : "lost its process");
		contender_stop(contender);
		return;
	}
	vec_for_each(sample, &harness->samples.rows) {
		vec_push(&lane->samples, *sample);
		lane->undisturbed += !sample->disturbed;
	}
}

/* Returns whether every lane that still runs has enough samples. */
static bool run_round(struct contest *contest, struct lane *lanes, u32 *order, size_t count)
{
	bool has_enough = true;

	random_shuffle(&contest->random, order, count);
	for (size_t i = 0; i < count; i++) {
		struct lane *lane = &lanes[order[i]];

		if (!lane->contender->harness)
			continue;
		take_turn(contest, lane);
		has_enough &= lane->undisturbed >= FEWEST_UNDISTURBED;
	}
	return has_enough;
}

static void run_lanes(struct contest *contest, struct lane *lanes, size_t count, double seconds,
		      double *costs)
{
	double started = seconds_now();
	u32 *order = xcalloc(count, sizeof(*order));
	bool has_enough;

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	do {
		has_enough = run_round(contest, lanes, order, count);
	} while (seconds_now() - started < (has_enough ? seconds : OVERRUN * seconds));
	for (size_t i = 0; i < count; i++) {
		costs[i] = contender_is_verified(lanes[i].contender)
				   ? estimate_from(lanes[i].samples.at, lanes[i].samples.count).cost
				   : NAN;
		vec_free(&lanes[i].samples);
	}
	free(order);
}

void contenders_time(struct contest *contest, struct contender *const *contenders, size_t count,
		     double seconds, double *costs)
{
	struct lane *lanes = xcalloc(count, sizeof(*lanes));

	for (size_t i = 0; i < count; i++)
		lanes[i] = (struct lane){ contenders[i], contenders[i]->lead };
	run_lanes(contest, lanes, count, seconds, costs);
	free(lanes);
}

/* The places that a linker can give it, and the one with its hot block on a cache line. */
void contender_place(struct contest *contest, struct contender *contender, double seconds)
{
	struct lane lanes[CACHE_LINE / FUNCTION_ALIGNMENT + 1];
	struct function *function = contender->function;
	double costs[ARRAY_SIZE(lanes)];
	size_t count = 0, best = 0;
	u32 aligned;

	if (!contender->harness || function->pinned)
		return;
	flow_find_loops(function);
	aligned = x86_lead(function, &contender->code, flow_hottest_block(function, NULL), 0);
	for (u32 step = 0; step < CACHE_LINE; step += FUNCTION_ALIGNMENT)
		lanes[count++] = (struct lane){ contender, (function->start + step) % CACHE_LINE };
	if ((aligned - function->start) % FUNCTION_ALIGNMENT)
		lanes[count++] = (struct lane){ contender, aligned };
	run_lanes(contest, lanes, count, seconds, costs);
	for (size_t i = 1; i < count; i++)
		best = costs[i] < costs[best] ? i : best;
	contender->lead = lanes[best].lead;
}

static void run_heat(struct contest *contest, struct contender *const *field, size_t count,
		     size_t heat)
{
	u64 layout_seed = random_next(&contest->random) | 1;
	double *costs = xcalloc(count, sizeof(*costs));

	for (size_t i = 0; i < count; i++) {
		contender_start(contest, field[i], layout_seed);
		if (heat == 0)
			contender_place(contest, field[i], PLACEMENT_SECONDS);
	}
	contenders_time(contest, field, count, HEAT_SECONDS * (double)count, costs);
	for (size_t i = 0; i < count; i++) {
		field[i]->log_costs[heat] = log(costs[i]);
		contender_stop(field[i]);
	}
	free(costs);
}

static struct interval geometric_mean(const double *logs)
{
	double mean = numbers_mean(logs, CONTEST_HEATS);
	double margin = qt((1 + CONFIDENCE) / 2, CONTEST_HEATS - 1, true, false) *
			numbers_deviation(logs, CONTEST_HEATS) / sqrt(CONTEST_HEATS);

	return (struct interval){ exp(mean), exp(mean - margin), exp(mean + margin) };
}

/* Gains are taken heat by heat, so that what slows a whole heat drops out of them. */
static void judge(struct contender *contender, const struct contender *baseline)
{
	const struct contender *timed = contender->twin ?: contender;
	double logs[CONTEST_HEATS];
	struct interval ratio;

	contender->standing = timed->standing;
	if (!contender_is_verified(contender))
		return;
	for (size_t i = 0; i < CONTEST_HEATS; i++)
		logs[i] = timed->log_costs[i] - baseline->log_costs[i];
	ratio = geometric_mean(logs);
	contender->lead = timed->lead;
	contender->cost = geometric_mean(timed->log_costs);
	contender->gain = (struct interval){ 1 - ratio.mean, 1 - ratio.high, 1 - ratio.low };
}

int contest_rank(struct contest *contest)
{
	const struct contender *baseline = contest->contenders.at[0];
	struct progress progress = progress_start("heats");
	VEC(struct contender *) field = { 0 };

	vec_for_each(contender, &contest->contenders)
		if (contender_is_verified(*contender) && !(*contender)->twin)
			vec_push(&field, *contender);
	for (size_t heat = 0; heat < CONTEST_HEATS && contender_is_verified(baseline); heat++) {
		progress_update(&progress, (double)heat / CONTEST_HEATS, heat, NULL);
		run_heat(contest, field.at, field.count, heat);
	}
	progress_finish(&progress);
	vec_free(&field);
	if (!contender_is_verified(baseline))
		return fail(ECANCELED, "the baseline fails, so nothing can be ranked: %s",
			    buffer_text(&baseline->why));
	vec_for_each(contender, &contest->contenders)
		judge(*contender, baseline);
	return 0;
}

struct contender *contest_winner(const struct contest *contest)
{
	struct contender *winner = contest->contenders.at[0];

	vec_for_each(contender, &contest->contenders)
		if (contender_is_verified(*contender) &&
		    (*contender)->cost.mean < winner->cost.mean)
			winner = *contender;
	return winner;
}
