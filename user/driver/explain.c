// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explain.h"

#include <math.h>
#include <unistd.h>

#include "analyze/inquiry.h"
#include "base/numbers.h"
#include "driver/explain_lines.h"
#include "exec/replica_host.h"
#include "object/elf.h"
#include "timing/host_latencies.h"

#define SAMPLES 60
#define FEWEST_SAMPLES 6
#define ATTEMPTS 5
#define MOST_SECONDS 4
#define FAST_QUANTILE 0.1
/* Longer samples meet an interrupt too often to be picky about them. */
#define LONG_SAMPLE_CYCLES 300000

struct subject {
	struct session session;
	struct limits_record *limits;
	struct itinerary itinerary;
	struct citations citations;
	struct inquiry inquiry;
	bool is_followed;
};

struct inquest {
	struct subject subjects[2]; /* the baseline, and the winner */
	size_t count;
	struct sources sources;
	struct replicas replicas;
	struct replica_host *host;
	VEC(struct sample) samples;
	bool lacks_samples;
	struct explanation_record *record;
};

static int open_baseline(struct session *session, const struct session_options *options)
{
	int err = session_load(session, options, NULL);

	session->pattern = session->input.run;
	return err ?: session_start(session);
}

static int open_winner(struct inquest *job)
{
	struct session *leader = &job->subjects[0].session;
	const struct object *unit = leader->input.space->input->object;
	struct buffer file = buffer_clone(&leader->input.run->winner);
	struct program program = { 0 };
	struct object *winner;
	int err = elf_read(unit->name, &file, &winner);

	if (err)
		return err;
	program_copy_with(&program, &leader->input.program, unit, winner);
	/* The baseline's blocks need not be the winner's. */
	leader->options.input.model.blocks = NULL;
	err = session_follow(&job->subjects[job->count++].session, leader, &program);
	program_free(&program);
	return err;
}

static void follow(struct inquest *job, struct subject *subject, const struct source_map *map,
		   u64 most)
{
	const struct itinerary *itinerary = &subject->itinerary;
	struct buffer why_not = { 0 };

	subject->limits->cost = subject->limits->instructions = NAN;
	subject->is_followed =
		itinerary_follow(subject->session.harness, most, &subject->itinerary, &why_not);
	subject->limits->reason = (char *)why_not.bytes;
	if (!subject->is_followed)
		return;
	subject->limits->instructions = (double)itinerary->visits.count / itinerary->calls;
	subject->citations = citations_of(&subject->session, itinerary, map);
	subject->inquiry = (struct inquiry){ itinerary, subject->citations.at,
					     subject->session.workload.latency, &job->replicas };
	inquiry_plan(&subject->inquiry);
}

static void ignore_failure(void *context, const struct failure *failure, int err)
{
}

static bool is_long(const struct result *result, u64 calls)
{
	return result->in[CORE_ANY].median * (double)calls > LONG_SAMPLE_CYCLES;
}

static enum core_state choose_state(const struct inquest *job, const struct result *results,
				    size_t count)
{
	u64 calls = harness_calibration(job->subjects[0].session.harness)->calls;
	VEC(struct result) brief = { 0 };
	enum core_state state;

	for (size_t i = 0; i < count; i++)
		if (!is_long(&results[i], i < job->count ? calls : 1))
			vec_push(&brief, results[i]);
	state = brief.count ? results_common_state(brief.at, brief.count, FEWEST_SAMPLES)
			    : CORE_ANY;
	vec_free(&brief);
	return state;
}

static int keep_samples(void *context, struct sample_batch *batch)
{
	struct inquest *job = context;

	for (size_t row = 0; row < batch->samples.rows.count; row++)
		vec_push(&job->samples, batch->samples.rows.at[row]);
	return 0;
}

/* A long one that lacks samples in that state has all of its own. */
static void take_figures_of(const struct inquest *job, u32 entrant, const struct result *result,
			    enum core_state state, struct replica *figures)
{
	const struct sampler *sampler = job->subjects[0].session.study.sampler;
	VEC(double) costs = { 0 };

	state = result->in[state].samples < FEWEST_SAMPLES ? CORE_ANY : state;
	vec_for_each(sample, &job->samples)
		if (sample->subject == entrant && sampler_admits(sampler, sample, state))
			vec_push(&costs, sample->cost);
	figures->cycles = result->in[state].median;
	if (costs.count) {
		numbers_sort(costs.at, costs.count);
		figures->fastest = numbers_quantile(costs.at, costs.count, FAST_QUANTILE);
		figures->spread = numbers_quantile(costs.at, costs.count, 2 * FAST_QUANTILE) -
				  figures->fastest;
	}
	vec_free(&costs);
}

static void take_figures(struct inquest *job, const struct result *results, size_t count)
{
	static const char *const names[CORE_STATES] = { "quiet", "shared", "mixed" };
	enum core_state state = choose_state(job, results, count);

	job->record->state = names[state];
	for (u32 i = 0; i < count; i++) {
		struct replica own;

		take_figures_of(job, i, &results[i], state,
				i < job->count ? &own : &job->replicas.all.at[i - job->count]);
		if (i < job->count)
			job->subjects[i].limits->cost = own.cycles;
		job->lacks_samples |= !results[i].in[CORE_ANY].samples;
	}
}

/* All take turns in one experiment, so that a slow spell meets them alike. */
static int measure(struct inquest *job)
{
	size_t count = job->count + job->replicas.all.count;
	struct entrant *entrants = xcalloc(count, sizeof(*entrants));
	struct experiment experiment = { NULL,
					 count,
					 entrants,
					 .results = xcalloc(count, sizeof(struct result)),
					 .caller = CALLER_VARIES,
					 .observer = { keep_samples, job },
					 .on_failure = ignore_failure };
	struct sampler *sampler = job->subjects[0].session.study.sampler;
	int err;

	for (size_t i = 0; i < job->count; i++)
		entrants[i] =
			(struct entrant){ study_baseline(&job->subjects[i].session.study), 0,
					  harness_instrument(job->subjects[i].session.harness) };
	for (size_t i = 0; i < job->replicas.all.count; i++)
		entrants[job->count + i].instrument = replica_host_instrument(
			job->host, job->replicas.all.at[i].name, job->replicas.all.at[i].is_cold);
	for (u32 i = 0; i < count; i++)
		entrants[i].subject = i;
	err = sampler_run(sampler, &experiment,
			  (struct stopping_rule){ SAMPLES, CORE_QUIET, ATTEMPTS, .together = true,
						  .enough = SAMPLES / 2,
						  .deadline = seconds_now() + MOST_SECONDS });
	if (!err)
		take_figures(job, experiment.results, count);
	free(experiment.results);
	free(entrants);
	return err;
}

static int measure_latencies(const struct session *session)
{
	return host_latencies_measure(session->input.space->input,
				      session->options.harness.backend_options.core,
				      harness_calibration(session->harness));
}

static int run_experiments(struct inquest *job)
{
	char *assembly = replicas_assembly(&job->replicas);
	int err = replica_host_open(assembly, job->subjects[0].session.harness, &job->host);

	free(assembly);
	for (size_t i = 0; i < job->count; i++)
		err = err ?: session_begin(&job->subjects[i].session);
	return err ?: measure(job);
}

static void conclude(const struct inquest *job, struct subject *subject)
{
	struct limits_record *limits = subject->limits;

	if (!subject->is_followed)
		return;
	if (replica_host_failure(job->host))
		limits->reason = xasprintf("an experiment %s", replica_host_failure(job->host));
	else if (job->lacks_samples)
		limits->reason =
			xstrdup("not every experiment gave a sample in the time that they have");
	else if (equals(job->record->state, "mixed"))
		limits->reason = xstrdup("the core was too unsteady to compare the experiments");
	else
		inquiry_conclude(&subject->inquiry, limits);
}

static int inquire(struct inquest *job, u64 most_followed)
{
	struct subject *baseline = &job->subjects[0], *winner = &job->subjects[1];
	int err = measure_latencies(&baseline->session);

	if (!err && job->count > 1)
		err = measure_latencies(&winner->session);
	if (err)
		return err;
	job->record->cpu = xstrdup(baseline->session.header.host.cpu);
	job->record->has_winner = job->count > 1;
	sources_find(&baseline->session, job->count > 1 ? &winner->session : NULL, &job->sources);
	follow(job, baseline, &job->sources.baseline, most_followed);
	if (job->count > 1)
		follow(job, winner, &job->sources.winner, most_followed);
	err = run_experiments(job);
	for (size_t i = 0; i < job->count && !err; i++)
		conclude(job, &job->subjects[i]);
	lines_tabulate(&job->sources, baseline->session.input.run, &baseline->citations,
		       &winner->citations, job->record);
	return err;
}

int explain_job(const struct session_options *options, u64 most_followed,
		struct explanation_record *record)
{
	struct inquest job = { { { .limits = &record->baseline }, { .limits = &record->winner } },
			       1,
			       .record = record };
	int err;

	*record = (struct explanation_record){ 0 };
	err = open_baseline(&job.subjects[0].session, options);
	if (!err && run_has_winner(options->input.run))
		err = open_winner(&job);
	err = err ?: inquire(&job, most_followed);
	replica_host_close(job.host);
	replicas_free(&job.replicas);
	vec_free(&job.samples);
	sources_free(&job.sources);
	while (job.count--) {
		struct subject *subject = &job.subjects[job.count];

		inquiry_free(&subject->inquiry);
		citations_free(&subject->citations);
		itinerary_free(&subject->itinerary);
		err = session_close(&subject->session, err, true);
	}
	return err;
}

static bool is_writable(const char *folder)
{
	char *path = xasprintf("%s/" LOG_FILE, folder);
	bool is = access(path, W_OK) == 0;

	free(path);
	return is;
}

/* A torn last record may be cut off, but not one that has been finished since. */
static int append_unless_changed(const struct run *run, struct log *log)
{
	struct run *now = NULL;
	int err = log_size(run->folder) == run->health.whole_size ? 0 : run_open(run->folder, &now);

	if (!err && now && now->health.whole_size != run->health.whole_size)
		err = fail(EBUSY, "%s has changed meanwhile; explain it again", run->folder);
	run_free(now);
	err = err ?: log_cut(log, run->health.whole_size);
	return err ?: recording_append(log, &run->explanation);
}

int explain_store(struct run *run, const struct explanation_record *record)
{
	struct log *log = NULL;
	int err, closing;

	run_adopt(run, RECORD_EXPLANATION, record);
	if (!is_writable(run->folder)) {
		notice("%s is read-only, so its report will lack what the experiments found; "
		       "explain a copy",
		       run->folder);
		return 0;
	}
	err = log_reopen(run->folder, &log) ?: append_unless_changed(run, log);
	closing = log_close(log);
	return err ?: closing;
}
