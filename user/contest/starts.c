// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/starts.h"

#include <math.h>

#include "base/process.h"
#include "emit/reach.h"

/* Beyond those that are searched, this many more are timed again. */
#define RUNNERS_UP 3
#define MOST_SHORTLISTED 16
#define CLEAR_LEAD 0.98
#define LEAST_PRUNED_BYTES 4096
/* How many times the best one's cost a start may have, and still be searched. */
#define NEAR 1.10

/* The same for the best of a kind. One from IR has yet to be scheduled, and gains the most. */
static const struct {
	enum start_kind kind;
	double near;
} kinds[] = { { START_FROM_IR, 1.4 }, { START_OWN_FAMILY, 1.25 }, { START_OTHER_FAMILY, 1.25 } };

static struct start *add_start(struct starts *starts, struct contender *contender,
			       const struct recipe *recipe, u64 fingerprint)
{
	struct start *start = xcalloc(1, sizeof(*start));

	*start =
		(struct start){ contender,
				recipe->kind,
				recipe->against ? xstrdup(recipe->against)
						: xasprintf("the machine code of %s", recipe->name),
				recipe->command ? xstrdup(recipe->command) : NULL,
				fingerprint,
				.ratio = INFINITY };
	vec_push(&starts->all, start);
	return start;
}

/* Whether the rest of its unit is worth leaving out of other builds. The source has the last word.
 */
static bool suits_pruning(const struct function *function)
{
	const struct object *object = function->object;
	s64 spared = 0;
	struct reach reach;
	bool suits;

	reach_find(object, &object->symbols.at[function->symbol], &reach);
	suits = !reach.problem;
	vec_for_each(section, &object->sections)
		spared += section_is_code(section) ? (s64)section->size : 0;
	vec_for_each(part, &reach.parts) {
		spared -= part->kind == PART_FUNCTION ? (s64)part->size : 0;
		suits &= part->kind != PART_VARIABLE ||
			 (part->symbol && part->symbol->binding != STB_LOCAL);
	}
	reach_free(&reach);
	return suits && spared >= LEAST_PRUNED_BYTES;
}

int starts_open(struct starts *starts, struct harness *harness, double deadline)
{
	struct contest *contest = &starts->contest;
	struct contender *baseline;
	struct start *first;
	int err;

	vec_for_each(object, &harness_runner(harness)->workload->program->objects)
		words_add(&starts->files, (*object)->name);
	contest->files = &starts->files;
	starts->started = seconds_now();
	starts->deadline = deadline;
	starts->progress = progress_start("builds");
	err = contest_open_for_grafts(contest, harness);
	if (err)
		return err;
	baseline = contest->contenders.at[0];
	contest->compile.may_prune = suits_pruning(baseline->function);
	admission_init(&starts->admission, contest);
	if (inventory_has_floating_point(&starts->admission.inventory))
		contest_vary_low_bits(contest);
	first = add_start(starts, baseline, &(struct recipe){ baseline->name },
			  starts->admission.inventory.fingerprint);
	first->ratio = 1;
	first->is_vetted = true;
	starts->builds = 1;
	contender_start(contest, baseline, 0);
	contender_place_briefly(contest, baseline);
	return 0;
}

void starts_free(struct starts *starts)
{
	vec_for_each(start, &starts->all) {
		if (start != starts->all.at)
			contender_free((*start)->contender);
		free((*start)->against);
		free((*start)->command);
		free(*start);
	}
	vec_free(&starts->all);
	admission_free(&starts->admission);
	contest_free(&starts->contest);
	words_free(&starts->files);
}

bool starts_can_go_on(const struct starts *starts)
{
	return !stop_requested() && contender_is_verified(starts->contest.contenders.at[0]);
}

static double lowest_ratio(const struct starts *starts)
{
	double lowest = INFINITY;

	vec_for_each(start, &starts->all)
		lowest = fmin(lowest, (*start)->ratio);
	return lowest;
}

static const struct start *find_twin(const struct starts *starts, u64 fingerprint)
{
	vec_for_each(start, &starts->all)
		if ((*start)->fingerprint == fingerprint)
			return *start;
	return NULL;
}

static void vet(struct starts *starts, struct start *start)
{
	if (start->is_vetted)
		return;
	start->is_vetted = true;
	if (stop_requested())
		buffer_printf(&start->contender->why, "ordo was stopped before it was checked");
	else
		admission_judge_leakage(&starts->admission, start->contender);
	if (start->contender->why.size)
		start->ratio = INFINITY;
}

const struct start *starts_enter(struct starts *starts, const struct recipe *recipe,
				 struct object *kernel)
{
	struct contest *contest = &starts->contest;
	struct contender *contender = contender_build(contest, recipe, kernel);
	const struct start *twin;
	struct start *start;
	struct inventory inventory;
	double lowest;

	progress_update(&starts->progress,
			(seconds_now() - starts->started) / (starts->deadline - starts->started),
			++starts->builds, NULL);
	if (!contender_is_verified(contender))
		return add_start(starts, contender, recipe, 0);
	inventory = inventory_take(contender->function);
	twin = find_twin(starts, inventory.fingerprint);
	if (twin) {
		contender_free(contender);
		return twin;
	}
	start = add_start(starts, contender, recipe, inventory.fingerprint);
	admission_judge(&starts->admission, contender, &inventory);
	lowest = lowest_ratio(starts);
	start->ratio = contender_screen(contest, contender, lowest);
	/* A search of flags must not follow a leader that will be left out. */
	if (start->ratio < CLEAR_LEAD * lowest)
		vet(starts, start);
	return start;
}

void starts_leave_out(struct starts *starts, const struct recipe *recipe, const char *why)
{
	add_start(starts, contender_unbuilt(&starts->contest, recipe, why), recipe, 0);
}

void starts_enter_batch(struct starts *starts, const struct recipe *recipes, size_t count,
			double deadline, double *ratios)
{
	const struct contest *contest = &starts->contest;
	struct compilation batch[MOST_BATCHED];

	for (size_t i = 0; i < count; i++)
		batch[i] = (struct compilation){ contest_options_for(contest, &recipes[i]) };
	batch_compile(starts->files.at[contest->kernel], batch, count, deadline);
	for (size_t i = 0; i < count; i++) {
		ratios[i] = INFINITY;
		if (stop_requested())
			object_free(batch[i].object);
		else if (batch[i].object)
			ratios[i] = starts_enter(starts, &recipes[i], batch[i].object)->ratio;
		else
			starts_leave_out(starts, &recipes[i],
					 batch[i].is_late
						 ? "the budget leaves no time to compile it"
						 : "the compiler fails");
		contest_options_free(&batch[i].options);
	}
}

static int by_ratio(const void *a, const void *b)
{
	return COMPARE((*(struct start *const *)a)->ratio, (*(struct start *const *)b)->ratio);
}

/* The fastest, then the best of each other kind, and then the runners-up. */
static size_t shortlist(const struct starts *starts, struct start **chosen, size_t most)
{
	VEC(struct start *) rest;
	size_t count = 0;

	vec_copy(&rest, &starts->all);
	vec_sort(&rest, by_ratio);
	chosen[count++] = rest.at[0];
	rest.at[0] = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && count < most; i++) {
		vec_for_each(start, &rest) {
			if (!*start || (*start)->kind != kinds[i].kind ||
			    chosen[0]->kind == kinds[i].kind ||
			    (*start)->ratio > kinds[i].near * chosen[0]->ratio)
				continue;
			chosen[count++] = *start;
			*start = NULL;
			break;
		}
	}
	vec_for_each(start, &rest)
		if (count < most && *start && (*start)->ratio <= NEAR * chosen[0]->ratio)
			chosen[count++] = *start;
	vec_free(&rest);
	qsort(chosen, count, sizeof(struct start *), by_ratio);
	return count;
}

/* The lowest of many rough figures are also the luckiest. */
static void time_again(struct starts *starts, double seconds, size_t most)
{
	struct start *listed[MOST_SHORTLISTED];
	struct contender *field[MOST_SHORTLISTED + 1] = { starts->all.at[0]->contender };
	size_t listed_count = shortlist(starts, listed, MIN(most, MOST_SHORTLISTED)), count = 1;

	for (size_t i = 0; i < listed_count; i++)
		if (listed[i]->contender != field[0])
			field[count++] = listed[i]->contender;
	if (count > 1 && !stop_requested())
		contenders_rank_within(&starts->contest, field, count, seconds);
	for (size_t i = 0; i < listed_count; i++) {
		const struct contender *contender = listed[i]->contender;

		if (contender == field[0])
			continue;
		if (!contender_is_verified(contender))
			listed[i]->ratio = INFINITY;
		else if (isfinite(contender->gain.mean))
			listed[i]->ratio = 1 - contender->gain.mean;
	}
}

size_t starts_choose(struct starts *starts, double seconds, struct start **chosen, size_t most)
{
	progress_finish(&starts->progress);
	time_again(starts, seconds, most + RUNNERS_UP);
	contender_stop(starts->contest.contenders.at[0]);
	while (true) {
		size_t count = shortlist(starts, chosen, most), passed = 0;

		for (size_t i = 0; i < count; i++) {
			vet(starts, chosen[i]);
			passed += isfinite(chosen[i]->ratio);
		}
		if (passed == count)
			return count;
	}
}
