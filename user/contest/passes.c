// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/passes.h"

#include <math.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/progress.h"
#include "object/elf.h"
#include "toolchain/llvm.h"
#include "contest/passes_catalogue.h"

/* The rest is for choosing among the finalists, and for shortening the winner. */
#define SEARCH_SHARE 0.8
/* A pipeline has hung once it takes this many times as long as -O3, and a second. */
#define PATIENCE 10
#define FINALISTS 4
#define FINAL_THOROUGHNESS 0.5
/* A pass that gains less than this is not needed. */
#define NEGLIGIBLE 1.005
#define SHORTEST_DRAWN 4
#define LONGEST_DRAWN 24

/* What one object turned out to be. */
struct finding {
	struct sequence shortest; /* of the pipelines that give it */
	double ratio;		  /* of its cost to the baseline's; infinite if it is rejected */
};

struct search {
	struct sequence_problem problem;
	struct contest *contest;
	struct passes_record *result;
	struct buffer ir;
	struct words llvm_flags;
	double started, deadline, patience;
	struct progress progress;

	struct table pipelines, objects; /* of hashes */
	VEC(s64) object_of;		 /* by pipeline; -1 if it is lost */
	VEC(struct finding) findings;	 /* by object */
	struct sequence best;
	double best_ratio, lowest_ratio;
};

static int compile_in_child(const void *job)
{
	struct process_result result;

	return !llvm_compile(job, &result) ||
	       write_fully(STDOUT_FILENO, result.output.bytes, result.output.size);
}

/* LLVM's own process dies with the one that is given the shorter time limit here. */
static struct object *compile_pipeline(const struct search *search, const char *passes)
{
	const struct contest *contest = search->contest;
	struct llvm_job job = { contest->files->at[contest->kernel],
				&search->ir,
				3,
				contest_has_source(contest) ? NULL : contest->compile.march,
				.flags = &search->llvm_flags,
				.passes = passes };
	struct process_result result;
	struct object *object = NULL;

	if (process_call(compile_in_child, &job, search->patience, &result))
		elf_read(job.name, &result.output, &object);
	process_result_free(&result);
	return object;
}

/* Takes over the object. */
static double measure_object(struct search *search, const char *passes, struct object *object)
{
	struct contest *contest = search->contest;
	struct contender *contender =
		contender_build(contest, &(struct recipe){ "", .passes = passes }, object);
	double ratio;

	contender_verify(contest, contender);
	ratio = contender_screen(contest, contender, search->lowest_ratio);
	search->lowest_ratio = fmin(search->lowest_ratio, ratio);
	search->result->measured += isfinite(ratio);
	search->result->rejected += !isfinite(ratio);
	contender_free(contender);
	return ratio;
}

/* Returns the number of the pipeline's object, or -1. */
static s64 try_pipeline(struct search *search, const struct sequence *pipeline)
{
	char *passes = passes_text(pipeline);
	double started = seconds_now();
	struct object *object = compile_pipeline(search, passes);
	s64 number = -1;

	if (!search->pipelines.count)
		search->patience = fmin(1 + PATIENCE * (seconds_now() - started), COMPILE_SECONDS);
	if (object) {
		XXH128_hash_t hash = XXH3_128bits(object->file.bytes, object->file.size);

		number = table_add(&search->objects, &hash);
	}
	if (number == (s64)search->findings.count) {
		struct finding finding = { *pipeline, measure_object(search, passes, object) };

		vec_push(&search->findings, finding);
	} else {
		object_free(object);
	}
	if (number < 0)
		search->result->lost++;
	else if (pipeline->count < search->findings.at[number].shortest.count)
		search->findings.at[number].shortest = *pipeline;
	free(passes);
	return number;
}

/* NULL if the pipeline is lost, or if it is new and `may_try` is false. Valid until the next call.
 */
static const struct finding *look_up(struct search *search, const struct sequence *pipeline,
				     bool may_try)
{
	XXH128_hash_t hash = XXH3_128bits(pipeline->at, pipeline->count);
	s64 number = table_find(&search->pipelines, &hash);

	if (number < 0 && may_try) {
		vec_push(&search->object_of, try_pipeline(search, pipeline));
		number = table_add(&search->pipelines, &hash);
	}
	if (number < 0 || search->object_of.at[number] < 0)
		return NULL;
	return &search->findings.at[search->object_of.at[number]];
}

static double progress(struct problem *problem)
{
	struct search *search = (struct search *)problem;
	double used = (seconds_now() - search->started) /
		      fmax(SEARCH_SHARE * (search->deadline - search->started), 1e-9);

	progress_update(&search->progress, used, search->pipelines.count, NULL);
	return stop_requested() || !contender_is_verified(search->contest->contenders.at[0]) ? 1
											     : used;
}

static double ratio_of(struct search *search, const struct sequence *pipeline)
{
	const struct finding *finding =
		look_up(search, pipeline, progress(&search->problem.problem) < 1);

	return finding ? finding->ratio : INFINITY;
}

static int compare(struct problem *problem, const void *reference, void *const *candidates,
		   size_t count, u32 repeats, double *ratios)
{
	struct search *search = (struct search *)problem;
	double unit = ratio_of(search, reference);

	for (size_t i = 0; i < count; i++)
		ratios[i] = ratio_of(search, candidates[i]) / unit;
	return 0;
}

static int offer(struct problem *problem, const void *candidate, double *ratio)
{
	struct search *search = (struct search *)problem;
	double own = ratio_of(search, candidate);

	*ratio = own / search->best_ratio;
	if (own < search->best_ratio) {
		search->best = *(const struct sequence *)candidate;
		search->best_ratio = own;
	}
	return 0;
}

static const void *best(struct problem *problem)
{
	return &((struct search *)problem)->best;
}

static void *copy(struct problem *problem, const void *candidate)
{
	return xmemdup(candidate, sizeof(struct sequence));
}

static void release(struct problem *problem, void *candidate)
{
	free(candidate);
}

static void remove_passes(struct sequence *pipeline, size_t first, size_t count)
{
	pipeline->count -= count;
	memmove(pipeline->at + first, pipeline->at + first + count, pipeline->count - first);
}

static void insert_pass(struct random *random, struct sequence *pipeline, u8 pass)
{
	size_t place = random_below(random, pipeline->count + 1);

	if (pipeline->count == SEQUENCE_MAX)
		return;
	memmove(pipeline->at + place + 1, pipeline->at + place, pipeline->count++ - place);
	pipeline->at[place] = pass;
}

/* Most passes change nothing where they stand, so a mutation makes several edits. */
static void *mutate(struct problem *problem, const void *parent)
{
	struct sequence *child = copy(problem, parent);
	struct random *random = problem->random;

	do {
		size_t place = random_below(random, child->count);
		u8 pass = child->at[place];

		switch (child->count ? random_below(random, 6) : UINT8_MAX) {
		case 0:
			remove_passes(child, place, 1);
			break;
		case 1:
			remove_passes(child, place, 1);
			insert_pass(random, child, pass);
			break;
		case 2:
			child->at[place] = passes_draw(random);
			break;
		default:
			insert_pass(random, child, passes_draw(random));
		}
	} while (random_below(random, 4));
	return child;
}

/* The start of one, and the end of the other. */
static void *cross(struct problem *problem, const void *mother, const void *father)
{
	struct sequence *child = copy(problem, mother);
	const struct sequence *tail = father;

	child->count = random_below(problem->random, child->count + 1);
	for (size_t i = random_below(problem->random, tail->count + 1);
	     i < tail->count && child->count < SEQUENCE_MAX; i++)
		child->at[child->count++] = tail->at[i];
	return child;
}

static void *draw(struct problem *problem, const void *near)
{
	struct sequence *drawn = xcalloc(1, sizeof(*drawn));

	drawn->count =
		SHORTEST_DRAWN + random_below(problem->random, LONGEST_DRAWN - SHORTEST_DRAWN + 1);
	for (size_t i = 0; i < drawn->count; i++)
		drawn->at[i] = passes_draw(problem->random);
	return drawn;
}

static const struct problem_ops pipeline_ops = { copy, release, mutate, cross, draw,
						 NULL, compare, offer,	best,  progress };

static int by_ratio(const void *a, const void *b)
{
	return COMPARE(((const struct finding *)a)->ratio, ((const struct finding *)b)->ratio);
}

static struct contender *rebuild(const struct search *search, const struct sequence *pipeline)
{
	char *passes = passes_text(pipeline);
	struct contender *contender =
		contender_build(search->contest, &(struct recipe){ "", .passes = passes },
				compile_pipeline(search, passes));

	free(passes);
	return contender;
}

/* Fills `costs` from new processes; NaN for a pipeline that fails. */
static void race_afresh(struct search *search, const struct finding *finalists, size_t count,
			double *costs)
{
	struct contender *field[FINALISTS + 1];

	for (size_t i = 0; i < count; i++)
		field[i] = rebuild(search, &finalists[i].shortest);
	contenders_rank(search->contest, field, count, FINAL_THOROUGHNESS);
	for (size_t i = 0; i < count; i++) {
		costs[i] = field[i]->cost.mean;
		contender_free(field[i]);
	}
}

/* The lowest of many figures is also the luckiest, so the leaders meet -O3 once more. */
static struct finding choose_winner(struct search *search)
{
	struct finding finalists[FINALISTS + 1] = { search->findings.at[0] };
	VEC(struct finding) others;
	double costs[FINALISTS + 1];
	size_t count = 1, winner = 0;

	vec_copy(&others, &search->findings);
	vec_sort(&others, by_ratio);
	vec_for_each(other, &others)
		if (count <= FINALISTS && other->ratio < finalists[0].ratio)
			finalists[count++] = *other;
	vec_free(&others);
	if (count > 1)
		race_afresh(search, finalists, count, costs);
	for (size_t i = 1; i < count; i++)
		if (costs[i] * (winner ? 1 : NEGLIGIBLE) < costs[winner])
			winner = i;
	return finalists[winner];
}

/* Tries to do without each stretch of `length` passes. Returns whether any went. */
static bool drop_stretches(struct search *search, struct sequence *pipeline, size_t length,
			   double limit)
{
	size_t before = pipeline->count;

	for (size_t end = pipeline->count; end >= length && !stop_requested(); end -= length) {
		struct sequence shorter = *pipeline;
		const struct finding *finding;

		remove_passes(&shorter, end - length, length);
		finding = look_up(search, &shorter, true);
		if (finding && finding->ratio <= limit)
			*pipeline = shorter;
	}
	return pipeline->count < before;
}

/* A pass goes if the object stays the same without it, or is as fast. */
static struct sequence shorten(struct search *search, struct finding winner)
{
	double limit = NEGLIGIBLE * winner.ratio;

	for (size_t length = winner.shortest.count / 4; length > 1; length /= 2)
		drop_stretches(search, &winner.shortest, length, limit);
	while (drop_stretches(search, &winner.shortest, 1, limit))
		continue;
	return winner.shortest;
}

static int begin(struct search *search)
{
	struct contest *contest = search->contest;
	const char *path = contest->files->at[contest->kernel];
	struct words cflags = { 0 };
	const struct finding *start;

	if (!contest_has_source(contest) && !contest_has_ir(contest))
		return fail(EINVAL, "--passes needs C or LLVM IR, but '%s' comes from %s",
			    contest->function, path);
	if (!contest_make_ir(contest, &search->ir))
		return fail(EINVAL, "clang cannot compile %s, as --passes needs; check --cflags",
			    path);
	words_split_quoted(&cflags, contest->compile.cflags ?: "");
	for (size_t i = 0; i + 1 < cflags.count; i++)
		if (equals(cflags.at[i], "-mllvm"))
			words_add(&search->llvm_flags, cflags.at[++i]);
	words_free(&cflags);
	contender_start(contest, contest->contenders.at[0], 0);
	start = look_up(search, &search->best, true);
	if (!start || !isfinite(start->ratio))
		return fail(EINVAL,
			    "--passes starts from default<O3>, which %s; 'ordo contest' without it "
			    "says more",
			    start ? "does not agree with the baseline" : "fails on this file");
	search->best_ratio = start->ratio;
	return 0;
}

int passes_search(struct contest *contest, const struct strategy *strategy, double deadline,
		  struct passes_record *result)
{
	/* Timing draws from the contest's numbers as often as the clock allows. */
	struct random random = { scramble(contest->workload.seed) };
	struct search search = { { { &pipeline_ops, &random }, passes_known() },
				 contest,
				 result,
				 .started = seconds_now(),
				 .deadline = deadline,
				 .patience = COMPILE_SECONDS,
				 .progress = progress_start("pipelines"),
				 .pipelines = { sizeof(XXH128_hash_t) },
				 .objects = { sizeof(XXH128_hash_t) },
				 .best = { 1, { PASS_O3 } },
				 .lowest_ratio = INFINITY };
	int err;

	*result = (struct passes_record){ .strategy = strategy->name };
	err = begin(&search);
	err = err ?: strategy->run(&search.problem.problem);
	if (!err) {
		struct sequence pipeline = shorten(&search, choose_winner(&search));

		result->pipeline = passes_text(&pipeline);
	}
	progress_finish(&search.progress);
	contender_stop(contest->contenders.at[0]);
	result->pipelines = search.pipelines.count;
	result->objects = search.objects.count;
	result->seconds = seconds_now() - search.started;
	table_free(&search.pipelines);
	table_free(&search.objects);
	vec_free(&search.object_of);
	vec_free(&search.findings);
	words_free(&search.llvm_flags);
	buffer_free(&search.ir);
	return err;
}
