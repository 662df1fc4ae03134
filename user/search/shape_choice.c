// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/shape_choice.h"

#include <math.h>

#include "base/process.h"
#include "search/paired.h"

/* Of a search's time, at the most; and of that, for one comparison and one polish. */
#define CHOICE_SHARE 0.4
#define COMPARISON_SHARE 0.008
#define POLISH_SHARE 0.004
/* Mispredictions make samples differ widely, and too few would choose at random. */
#define SHORTEST_COMPARISON 0.005
#define SECOND_LOOK 4 /* times as long as the first */
#define LONGEST_POLISH 0.1
#define LEAST_REGION_SHARE 0.02
#define MOST_REGIONS 12
#define MOST_MOVES 16
#define MOST_RESTARTS 4
#define CLEAR_GAIN 0.01
/* One that loses no more than this may still gain by a move that it makes possible, or by a search.
 */
#define HOPEFUL_RATIO 1.15
#define CLOSE_RATIO 1.02

struct chooser {
	struct shape_choice *choice;
	struct variants *variants;
	const struct workshop *workshop;
	double deadline, seconds;
	double runner_up_ratio;
};

/* A trial, and its cost over the best's. */
struct contender {
	struct trial *trial;
	double ratio;
};

static const struct variant *variant_of(const struct chooser *chooser, const struct trial *trial)
{
	return variants_find(chooser->variants, trial);
}

/* Temporaries start wherever there is room, so a new shape is seldom at its best unpolished. */
static struct trial *first_trial(const struct chooser *chooser, const struct variant *variant,
				 bool interleaves)
{
	const struct workshop *workshop = chooser->workshop;
	struct candidate *candidate = candidate_create(variant->graph);
	struct trial *trial;

	if (interleaves)
		mutate_to_list_schedule(&(struct mutator){ &workshop->study->random }, candidate,
					variant_hottest_region(variant));
	trial = trial_make(workshop, variant, candidate,
			   study_baseline(workshop->study)->placement);
	if (trial)
		trial_descend(workshop, variant, &trial,
			      seconds_now() +
				      fmin(POLISH_SHARE * chooser->seconds, LONGEST_POLISH));
	return trial;
}

static int compare(const struct chooser *chooser, const struct version *const *versions,
		   size_t count, double length, double *ratios)
{
	return paired_decide(
		chooser->workshop->study, &chooser->choice->best->version, versions, count,
		length * fmax(COMPARISON_SHARE * chooser->seconds, SHORTEST_COMPARISON), ratios);
}

/* Where a loop lies can matter more than its shape, so each shape gets its best placement. */
static int measure(const struct chooser *chooser, struct trial *trial, double *ratio)
{
	const struct placements *baseline = &chooser->workshop->study->baseline;
	const struct version *versions[MOST_PLACEMENTS];
	struct version placed[MOST_PLACEMENTS] = { 0 };
	double ratios[MOST_PLACEMENTS] = { 0 };
	size_t best = 0;
	int err;

	for (size_t i = 0; i < baseline->count; i++) {
		placed[i] = trial->version;
		placed[i].placement = baseline->at[i].placement;
		versions[i] = &placed[i];
	}
	err = compare(chooser, versions, baseline->count, 1, ratios);
	for (size_t i = 1; i < baseline->count && !err; i++)
		best = ratios[i] < ratios[best] ? i : best;
	trial->version.placement = placed[best].placement;
	*ratio = err ? INFINITY : ratios[best];
	return err;
}

static bool is_allowed(const struct shape_choice *choice, enum reshape_kind kind)
{
	return reshape_is_of_loops(kind) ? choice->loops : choice->branches;
}

/* Frees the slower. */
static void keep_faster(struct contender *kept, struct contender other)
{
	if (other.ratio < kept->ratio)
		SWAP(other, *kept);
	trial_free(other.trial);
}

/* The contender becomes that of the move, if that applies and is faster. */
static int try_move(const struct chooser *chooser, const struct variant *parent,
		    struct reshaping move, struct contender *contender)
{
	const struct variant *variant =
		variants_reshape(chooser->variants, chooser->workshop, parent, move);
	/* An unrolled loop may gain only once its iterations overlap. */
	int orders = move.kind == RESHAPE_UNROLL && chooser->workshop->orders ? 2 : 1, err = 0;
	struct contender own = { NULL, INFINITY };

	for (int i = 0; i < orders && variant && !err; i++) {
		struct contender ordered = { first_trial(chooser, variant, i), INFINITY };

		err = ordered.trial ? measure(chooser, ordered.trial, &ordered.ratio) : 0;
		keep_faster(&own, ordered);
	}
	chooser->choice->applicable[move.kind] += variant != NULL;
	if (own.trial)
		*vec_add(&chooser->choice->steps) = (struct shape_step){ variant, own.ratio };
	keep_faster(contender, own);
	return err;
}

static u32 find_anchor(const struct chooser *chooser, const struct graph *graph)
{
	vec_for_each(region, &graph->regions)
		if (region->places_block &&
		    region->course.start == chooser->workshop->study->space->hot_block)
			return region - graph->regions.at;
	return 0;
}

/* Tries each of a kind's moves at one region. */
static int try_kind(const struct chooser *chooser, const struct variant *parent,
		    enum reshape_kind kind, u32 region, struct contender *contender)
{
	struct reshapings moves = { 0 };
	int err = 0;

	if (is_allowed(chooser->choice, kind))
		reshape_list(kind, region, find_anchor(chooser, parent->graph), &moves);
	for (size_t i = 0; i < moves.count && !err && time_remains(chooser->deadline); i++) {
		struct contender own = { NULL, INFINITY };

		err = try_move(chooser, parent, moves.at[i], &own);
		if (!err && own.ratio < HOPEFUL_RATIO && kind == RESHAPE_UNROLL)
			err = try_kind(chooser, variant_of(chooser, own.trial), RESHAPE_REGROUP,
				       variant_hottest_region(variant_of(chooser, own.trial)),
				       &own);
		keep_faster(contender, own);
	}
	vec_free(&moves);
	return err;
}

/* A move and the one that followed it up share the gain, as far as the first had any alone. */
static void note_gain(const struct chooser *chooser, const struct variant *variant, double ratio)
{
	struct shape_choice *choice = chooser->choice;
	double first = 1;

	vec_for_each(step, &choice->steps)
		if (step->variant == variant->parent &&
		    step->variant != variant_of(chooser, choice->best))
			first = step->ratio;
	vec_for_each(step, &choice->steps)
		if (step->variant == variant)
			step->ratio = ratio / first;
}

/* The best of several measurements flatters, so a second one decides. */
static int judge(struct chooser *chooser, struct contender *contender, bool *is_kept)
{
	struct shape_choice *choice = chooser->choice;
	int err =
		contender->ratio < CLOSE_RATIO
			? compare(chooser, &(const struct version *){ &contender->trial->version },
				  1, SECOND_LOOK, &contender->ratio)
			: 0;

	*is_kept = !err && contender->ratio < chooser->runner_up_ratio &&
		   trial_is_soon_proved(chooser->workshop, contender->trial);
	if (!*is_kept)
		return err;
	note_gain(chooser, variant_of(chooser, contender->trial), contender->ratio);
	SWAP(choice->runner_up, contender->trial);
	chooser->runner_up_ratio = contender->ratio;
	if (contender->ratio < 1 - CLEAR_GAIN) {
		SWAP(choice->best, choice->runner_up);
		trial_free(choice->runner_up);
		choice->runner_up = NULL;
		chooser->runner_up_ratio = CLOSE_RATIO;
	}
	return 0;
}

/* The hottest first. Returns how many there are. */
static size_t list_hot_regions(const struct variant *variant, u32 *regions)
{
	size_t count = 0;

	for (u32 i = 1; i < variant->graph->regions.count; i++) {
		size_t at = MIN(count, MOST_REGIONS - 1);

		if (variant->shares[i] < LEAST_REGION_SHARE ||
		    (count == MOST_REGIONS && variant->shares[i] < variant->shares[regions[at]]))
			continue;
		for (count = at + 1; at && variant->shares[regions[at - 1]] < variant->shares[i];
		     at--)
			regions[at] = regions[at - 1];
		regions[at] = i;
	}
	return count;
}

/* A region keeps its place in the source as shapes change, and so is known by that. */
static u32 times_tried(const struct shape_choice *choice, const struct variant *parent,
		       enum reshape_kind kind, u32 region)
{
	u32 times = 0;

	vec_for_each(tried, &choice->tried) {
		if (tried->move.kind != kind)
			continue;
		if (tried->parent == parent && tried->move.region == region)
			return UINT32_MAX;
		times += tried->parent->graph->regions.at[tried->move.region].origin ==
			 parent->graph->regions.at[region].origin;
	}
	return times;
}

/* What has been tried least, then the kinds in their order, then the hottest. False if none is
 * left. */
static bool pick(const struct shape_choice *choice, const struct variant *parent,
		 struct reshaping *move)
{
	u32 regions[MOST_REGIONS], fewest = UINT32_MAX;
	size_t count = list_hot_regions(parent, regions);

	for (enum reshape_kind kind = 0; kind < RESHAPE_KIND_COUNT; kind++) {
		for (size_t i = 0; i < count && is_allowed(choice, kind); i++) {
			u32 times = times_tried(choice, parent, kind, regions[i]);

			if (times >= fewest)
				continue;
			fewest = times;
			*move = (struct reshaping){ kind, regions[i] };
		}
	}
	return fewest != UINT32_MAX;
}

static u32 depth_of(const struct variant *variant)
{
	return variant->parent ? 1 + depth_of(variant->parent) : 0;
}

static int climb(struct chooser *chooser)
{
	struct shape_choice *choice = chooser->choice;
	const struct variant *parent;
	struct reshaping move;
	int err = 0;

	while (!err && time_remains(chooser->deadline) &&
	       depth_of(parent = variant_of(chooser, choice->best)) < MOST_MOVES &&
	       pick(choice, parent, &move)) {
		struct contender contender = { NULL, INFINITY };
		size_t known = chooser->variants->all.count, steps = choice->steps.count;
		bool is_kept = false;

		*vec_add(&choice->tried) = (struct shape_try){ parent, move };
		err = try_kind(chooser, parent, move.kind, move.region, &contender);
		err = err ?: judge(chooser, &contender, &is_kept);
		trial_free(contender.trial);
		if (is_kept)
			continue;
		variants_drop_since(chooser->variants, known);
		choice->steps.count = steps;
	}
	return err;
}

static int set_out(struct chooser *chooser, const struct variant *base)
{
	struct shape_choice *choice = chooser->choice;
	double ratio;

	choice->best = first_trial(chooser, base, false);
	chooser->runner_up_ratio = CLOSE_RATIO;
	return choice->best ? measure(chooser, choice->best, &ratio) ?: climb(chooser) : 0;
}

/* A small gain may bar the way to a large one. The moves that the base has had are not repeated. */
static int climb_again(struct chooser *chooser, const struct variant *base)
{
	struct shape_choice *choice = chooser->choice;
	struct trial *earlier = choice->best, *runner_up = choice->runner_up;
	double ratio = 0;
	int err;

	choice->runner_up = NULL;
	err = set_out(chooser, base);
	if (!err && choice->best)
		err = compare(chooser, &(const struct version *){ &earlier->version }, 1,
			      SECOND_LOOK, &ratio);
	if (err || !isfinite(ratio) || ratio < 1 + CLEAR_GAIN) {
		SWAP(choice->best, earlier);
		SWAP(choice->runner_up, runner_up);
	}
	trial_free(earlier);
	trial_free(runner_up);
	return err;
}

int shapes_choose(struct shape_choice *choice, struct variants *variants,
		  const struct workshop *workshop, const struct variant *base, double seconds)
{
	struct chooser chooser = { choice,
				   variants,
				   workshop,
				   seconds_now() + CHOICE_SHARE * seconds,
				   CHOICE_SHARE * seconds,
				   CLOSE_RATIO };
	struct reshaping move;
	int err;

	if ((!choice->loops && !choice->branches) || !reshape_is_allowed(base->graph) ||
	    base->graph->function->blocks.count == 1)
		return 0;
	if (choice->best && (variant_of(&chooser, choice->best)->parent ||
			     variant_of(&chooser, choice->best) == base)) {
		err = climb(&chooser);
	} else {
		trial_free(choice->best);
		err = set_out(&chooser, base);
	}
	for (int i = 0; i < MOST_RESTARTS && !err && choice->best &&
			time_remains(chooser.deadline) && pick(choice, base, &move);
	     i++)
		err = climb_again(&chooser, base);
	return err;
}

double shapes_gain_of(const struct shape_choice *choice, const struct variant *variant)
{
	vec_for_each(step, &choice->steps)
		if (step->variant == variant)
			return 1 - step->ratio;
	return 0;
}

void shape_choice_free(struct shape_choice *choice)
{
	trial_free(choice->best);
	trial_free(choice->runner_up);
	vec_free(&choice->tried);
	vec_free(&choice->steps);
}
