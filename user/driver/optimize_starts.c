// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/optimize_starts.h"

#include <math.h>

#include "base/process.h"
#include "contest/flag_search.h"
#include "contest/passes.h"
#include "contest/selected.h"
#include "search/tune.h"

/* Shares of the time that is left once the baseline runs. */
#define BUILDING_SHARE 0.2
#define RANKING_SHARE 0.05
/* No plain compiler may beat the result, so on a short budget those get this much. */
#define PLAIN_SHARE 0.45
/* If this many seconds are left for building when the flags run out, passes get half of them. */
#define SECONDS_FOR_PASSES 6.0
/* A start is not searched unless the whole search has this long, and this many samples, for each.
 */
#define SECONDS_PER_START 1.5
#define SAMPLES_PER_START 2000
#define MOST_SEARCHED 6
#define SMALLEST_FLAG_GAIN 0.01

static_assert(MOST_SEARCHED <= MOST_TUNE_STARTS, "all must fit");

static void add_pipeline(struct starts *starts, const char *pipeline, double deadline)
{
	char *name = xasprintf("opt -passes='%s'", pipeline);
	double ratio;

	starts_enter_batch(starts, &(struct recipe){ name, .passes = pipeline }, 1, deadline,
			   &ratio);
	free(name);
}

/* Only where LLVM's own clang is the user's compiler, as no other's defaults are carried over. */
static void add_passes(struct starts *starts)
{
	struct contest *contest = &starts->contest;
	double left = starts->deadline - seconds_now();
	struct passes_record passes = { 0 };

	if (left < SECONDS_FOR_PASSES || stop_requested() || contest->compile.cc)
		return;
	/* That search starts and stops the baseline itself. */
	contender_stop(contest->contenders.at[0]);
	if (passes_search(contest, &strategy_genetic, seconds_now() + left / 2, &passes))
		return;
	contender_start(contest, contest->contenders.at[0], 0);
	add_pipeline(starts, passes.pipeline, starts->deadline + left / 2);
	free(passes.pipeline);
}

/* Every source of starts is called from here. */
static void add_starts(struct starts *starts, feature_set features, double plain_deadline)
{
	struct flag_search *flags = flag_search_create(starts);

	flag_search_enter_plain(flags, plain_deadline);
	if (contest_has_ir(&starts->contest))
		add_pipeline(starts, "default<O3>", plain_deadline);
	selected_enter(starts, flag_search_carried(flags), features, plain_deadline);
	flag_search_run(flags);
	flag_search_free(flags);
	add_passes(starts);
}

static void explain_one_start(struct session *session, const char *reason)
{
	char *caveat = xasprintf("no other start was tried, as %s", reason);

	words_add(&session->caveats, caveat);
	free(caveat);
}

static bool can_build_again(struct session *session)
{
	const char *path = session->input.space->input->object->name;

	if (session->input.run || !(compile_is_source(path) || compile_is_ir(path)))
		return false;
	if (session->options.input.model.blocks)
		explain_one_start(session, "--block names blocks of this build");
	else if (strchr(session->input.space->input->name, '.'))
		explain_one_start(session, "it is a compiler's own variant of a function");
	else if (!session->workload.returns)
		explain_one_start(session, "nothing says what the entry returns; give --returns");
	else
		return !stop_requested();
	return false;
}

static bool open_starts(struct session *session, struct starts *starts, double deadline)
{
	const struct session_options *options = &session->options;
	const char *refusal;

	starts->contest = (struct contest){ .function = options->input.function,
					    .compile = options->input.compile,
					    .workload = options->workload,
					    .random = { random_next(&session->study.random) } };
	refusal = starts_open(starts, session->harness, deadline)
			  ? "the baseline fails on other inputs"
			  : admission_refuses_all(&starts->admission);
	if (refusal)
		explain_one_start(session, refusal);
	else
		session_share(session, starts->contest.sampler);
	return !refusal;
}

size_t optimize_find_starts(struct session *session, const struct tune_options *options,
			    struct starts *starts, struct start **chosen)
{
	double deadline = options->deadline, now = seconds_now(), span = deadline - now, affordable;

	if (!can_build_again(session) || !open_starts(session, starts, now + BUILDING_SHARE * span))
		return 0;
	add_starts(starts, options->features, now + PLAIN_SHARE * span);
	affordable = fmin((deadline - seconds_now()) / SECONDS_PER_START,
			  study_samples_until(&session->study, deadline) / SAMPLES_PER_START);
	return starts_choose(starts, RANKING_SHARE * span, chosen,
			     (size_t)CLAMP(affordable, 1, MOST_SEARCHED));
}

static int by_gain(const void *a, const void *b)
{
	/* fmax takes a missing gain for the lowest. */
	return COMPARE(fmax(((const struct start_record *)b)->gain, -INFINITY),
		       fmax(((const struct start_record *)a)->gain, -INFINITY));
}

static struct start_record describe_start(const struct start *start)
{
	const struct buffer *why = &start->contender->why;
	struct start_record record = { xstrdup(start->contender->name), 1 - start->ratio, NAN,
				       NAN };

	if (!isfinite(start->ratio)) {
		record.gain = NAN;
		record.reason = xstrdup(why->size ? buffer_text(why) : "it could not be timed");
	}
	return record;
}

void optimize_describe_starts(const struct starts *starts, struct starts_record *record)
{
	const struct start *flagged = NULL;

	record->builds = MAX(starts->builds, 1);
	vec_for_each(start, &starts->all) {
		vec_push(&record->starts, describe_start(*start));
		if ((*start)->command && (*start)->is_vetted &&
		    (*start)->ratio < (flagged ? flagged->ratio : 1 - SMALLEST_FLAG_GAIN))
			flagged = *start;
	}
	if (!starts->all.count)
		*vec_add(&record->starts) =
			(struct start_record){ xstrdup(record->reference), 0, NAN, NAN };
	vec_sort(&record->starts, by_gain);
	record->has_flags = flagged;
	if (flagged)
		record->flags =
			(struct flags_record){ xstrdup(flagged->command), 1 - flagged->ratio };
}
