// SPDX-License-Identifier: GPL-2.0-or-later
/* Timing contenders. Each needs an image of its own, so their processes take short turns. */
#include <math.h>

#include "contest/contest.h"
#include "sched/flow.h"
#include "timing/replication.h"

#define ATTEMPTS 3
#define FEWEST_SAMPLES 3
#define LAYOUTS 8
/* For each contender. */
#define PLACEMENT_SECONDS 0.04
#define LAYOUT_SECONDS 0.012
#define GLANCE_SECONDS 0.01
#define STARE_SECONDS 0.06
/* How near the best a contender must seem for a closer look. Placement can be worth a third. */
#define WORTH_PLACING 1.5
#define PROMISING 1.05
#define LEAST_THOROUGHNESS 0.25

/* Contenders that are timed together. Those that have lost their process are no entrants. */
struct field {
	struct contest *contest;
	struct contender *const *contenders;
	size_t count;
	struct entrant *entrants;
	struct tally *tallies;
	double placing_seconds;
};

void contender_start(const struct contest *contest, struct contender *contender, u64 layout_seed)
{
	struct harness_options options = contest->options;

	options.layout_seed = layout_seed;
	if (!contender_is_verified(contender))
		return;
	if (!contender->placements.count) {
		flow_find_loops(contender->function);
		placements_list(&contender->placements, contender->function,
				flow_hottest_block(contender->function, NULL));
	}
	if (!workload_follow(&contender->workload, &contest->contenders.at[0]->workload) &&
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

static void disqualify(void *context, const struct failure *failure, int err)
{
	struct contender *contender = context;

	contender->standing = err == -EILSEQ ? STANDING_WRONG : STANDING_CRASHED;
	buffer_printf(&contender->why, "while being timed, it %s", buffer_text(&failure->text));
}

static void disqualify_entrant(void *context, const struct failure *failure, int err)
{
	disqualify(((struct field *)context)->contenders[failure->index], failure, err);
}

static void contender_place(struct contest *contest, struct contender *contender, double seconds)
{
	struct experiment experiment = { .context = contender, .on_failure = disqualify };

	if (contender->harness && contender->placements.count > 1)
		placements_rank(&contender->placements, contest->sampler,
				harness_instrument(contender->harness), seconds, &experiment);
}

static struct field field_make(struct contest *contest, struct contender *const *contenders,
			       size_t count)
{
	return (struct field){ contest, contenders, count, xcalloc(count, sizeof(struct entrant)),
			       xcalloc(count, sizeof(struct tally)) };
}

static void line_up(struct field *field)
{
	for (size_t i = 0; i < field->count; i++) {
		struct contender *contender = field->contenders[i];
		bool runs = contender->harness && contender_is_verified(contender);

		field->entrants[i] =
			(struct entrant){ contender->placements.at, i,
					  runs ? harness_instrument(contender->harness) : NULL };
		field->tallies[i] = runs ? (struct tally){ 0 } : TALLY_WITHDRAWN;
	}
}

static struct experiment experiment_on(struct field *field)
{
	return (struct experiment){ .count = field->count,
				    .entrants = field->entrants,
				    .context = field,
				    .tallies = field->tallies,
				    .on_failure = disqualify_entrant };
}

static void field_free(struct field *field)
{
	free(field->entrants);
	free(field->tallies);
}

/* A started one's cost over the started baseline's. */
static double contender_time(struct contest *contest, struct contender *contender, double seconds)
{
	struct field field = field_make(
		contest, (struct contender *[]){ contender, contest->contenders.at[0] }, 2);
	u32 samples =
		MAX(sampler_affordable(contest->sampler, field.count, seconds), FEWEST_SAMPLES);
	struct experiment experiment = experiment_on(&field);
	struct result results[2];
	enum core_state state;
	double ratio;

	line_up(&field);
	experiment.results = results;
	sampler_run(contest->sampler, &experiment,
		    (struct stopping_rule){ samples, CORE_QUIET, ATTEMPTS, .together = true,
					    .enough = FEWEST_SAMPLES });
	state = results_common_state(results, field.count, FEWEST_SAMPLES);
	ratio = result_cost(&results[0], state) / result_cost(&results[1], state);
	field_free(&field);
	return isnan(ratio) || !contender_is_verified(contender) ? INFINITY : ratio;
}

void contender_place_briefly(struct contest *contest, struct contender *contender)
{
	contender_place(contest, contender, GLANCE_SECONDS);
}

double contender_screen(struct contest *contest, struct contender *contender, double lowest)
{
	double ratio = INFINITY, started = seconds_now();

	contender_start(contest, contender, 0);
	if (contender_is_verified(contender)) {
		contest->starting_seconds = seconds_now() - started;
		ratio = contender_time(contest, contender, GLANCE_SECONDS);
	}
	if (ratio < WORTH_PLACING * lowest) {
		contender_place_briefly(contest, contender);
		ratio = contender_time(contest, contender, GLANCE_SECONDS);
	}
	if (ratio < PROMISING * lowest)
		ratio = contender_time(contest, contender, STARE_SECONDS);
	contender_stop(contender);
	return ratio;
}

static int arrange(void *context, u32 layout)
{
	struct field *field = context;
	u64 layout_seed = random_next(&field->contest->random) | 1;

	for (size_t i = 0; i < field->count; i++) {
		contender_stop(field->contenders[i]);
		contender_start(field->contest, field->contenders[i], layout_seed);
		if (!layout)
			contender_place(field->contest, field->contenders[i],
					field->placing_seconds);
	}
	line_up(field);
	return 0;
}

void contenders_rank(struct contest *contest, struct contender *const *contenders, size_t count,
		     double thoroughness)
{
	struct field field = field_make(contest, contenders, count);
	struct replication replication = { experiment_on(&field), arrange,
					   (u32)(thoroughness * LAYOUTS), .is_required = true };
	enum core_state state;

	field.placing_seconds = thoroughness * PLACEMENT_SECONDS;
	replication.seconds = LAYOUT_SECONDS * replication.layouts * (double)count;
	replication.deadline = seconds_now() + ATTEMPTS * replication.seconds;
	replication_run(contest->sampler, &replication);
	contest->state = state = replication_best_state(&replication);
	for (size_t i = 0; i < count; i++) {
		contender_stop(contenders[i]);
		if (!contender_is_verified(contenders[i]))
			continue;
		contenders[i]->cost = replication_cost(&replication, i, state);
		contenders[i]->gain = gain_from_ratio(replication_ratio(&replication, i, 0, state));
	}
	replication_free(&replication);
	field_free(&field);
}

void contenders_rank_within(struct contest *contest, struct contender *const *contenders,
			    size_t count, double seconds)
{
	double sample = sampler_sample_seconds(contest->sampler);
	double each =
		fmax(PLACEMENT_SECONDS, MOST_PLACEMENTS * sample) +
		LAYOUTS * (contest->starting_seconds + ATTEMPTS * fmax(LAYOUT_SECONDS, sample));
	double thoroughness = seconds / each / (double)count;

	if (thoroughness >= LEAST_THOROUGHNESS)
		contenders_rank(contest, contenders, count, fmin(thoroughness, 1));
}

int contest_rank(struct contest *contest)
{
	const struct contender *baseline = contest->contenders.at[0];
	VEC(struct contender *) timed = { 0 };

	vec_for_each(contender, &contest->contenders)
		if (contender_is_verified(*contender) && !(*contender)->twin)
			vec_push(&timed, *contender);
	if (contender_is_verified(baseline))
		contenders_rank(contest, timed.at, timed.count, 1);
	vec_free(&timed);
	if (!contender_is_verified(baseline))
		return fail(ECANCELED, "the baseline fails, so nothing can be ranked: %s",
			    buffer_text(&baseline->why));
	vec_for_each(contender, &contest->contenders) {
		const struct contender *twin = (*contender)->twin ?: *contender;

		(*contender)->standing = twin->standing;
		(*contender)->cost = twin->cost;
		(*contender)->gain = twin->gain;
	}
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
