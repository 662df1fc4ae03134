// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/contest.h"

#include <math.h>

#include "base/process.h"
#include "contest/result.h"
#include "contest/roster.h"
#include "run/compatibility.h"

/* However long building and ranking take, each search gets this share of the budget. */
#define LEAST_SHARE 0.3
#define RANKING_SECONDS_EACH 0.2
#define BASELINE_SECONDS 0.1

struct contest_job {
	const struct session_options *session;
	struct contest_options *options;
	struct contest contest;
	struct passes_record passes;
};

static int open_contest(struct contest_job *job)
{
	const struct session_options *session = job->session;

	job->contest = (struct contest){ session->input.files,
					 session->input.function,
					 session->input.compile,
					 session->workload,
					 session->harness,
					 .data = { session->data, .has_rivals = true },
					 .random = { session->workload.seed } };
	job->contest.options.events = NULL;
	SWAP(job->contest.tolerance, job->options->tolerance);
	return contest_open(&job->contest);
}

/* Refuses a run whose baseline is not the contest's, or that comes from another kind of CPU. */
static int check_old_run(const struct contest_job *job, const struct run *run)
{
	struct run_compatibility stored = run_compatibility_of(run), wanted = stored;
	struct header_record header;
	struct buffer why = { 0 };
	int err = 0;

	/* What only decides which schedules a run holds stays as it is there. */
	schema_copy(header_record_schema(), &header, &run->header);
	vec_for_each(setting, job->session->settings)
		text_map_set(&header.settings, setting->name, setting->value);
	header.entry = job->contest.workload.entry;
	schema_free(host_schema(), &header.host);
	header.host = host_read(job->contest.options.backend_options.core);
	wanted.header = &header;
	wanted.program = &job->contest.contenders.at[0]->program;
	wanted.backend = NULL;
	if (!run_compatibility_check(&stored, &wanted, &why))
		err = fail(
			EINVAL,
			"cannot add the contest to %s: %s. Give the files and options of that run, "
			"or start a new one with -o",
			run->folder, buffer_text(&why));
	schema_free(header_record_schema(), &header);
	buffer_free(&why);
	return err;
}

/* The end of a search that leaves `reserve` seconds, and then takes a share of the rest. */
static double search_deadline(const struct contest_job *job, double reserve, double share)
{
	double end = job->options->tune.deadline, now = seconds_now();

	return now +
	       fmax(share * (end - reserve - now), LEAST_SHARE * (end - job->session->started));
}

static int enter_best_pipeline(struct contest_job *job)
{
	double ranking = RANKING_SECONDS_EACH * (double)(job->contest.contenders.count + 1);
	int err;

	stop_catch_signals();
	err = passes_search(&job->contest, job->options->passes,
			    search_deadline(job, ranking, job->options->tunes ? 0.5 : 1),
			    &job->passes);
	if (!err)
		contest_enter(&job->contest, &(struct recipe){ "searched passes",
							       .passes = job->passes.pipeline });
	return err;
}

static int hold_contest(struct contest_job *job)
{
	const struct contest_options *options = job->options;
	struct roster roster = { 0 };
	int err = 0;

	vec_for_each(text, &options->own)
		err = err ?: roster_add_own(&roster, *text);
	err = err ?: open_contest(job);
	if (!err && options->old)
		err = check_old_run(job, options->old);
	err = err ?: roster_add_installed(&roster, &job->contest, options->only);
	if (!err && options->passes && contest_has_source(&job->contest))
		err = roster_add_own(&roster, "clang -O3");
	if (!err)
		roster_enter(&roster, &job->contest);
	roster_free(&roster);
	if (!err && options->passes)
		err = enter_best_pipeline(job);
	return err ?: contest_rank(&job->contest);
}

static int sample_baseline(const struct study *study)
{
	struct entrant entrant = { study_baseline(study), SUBJECT_BASELINE };
	struct experiment experiment = { PHASE_EXPLORE, 1, &entrant };
	int err = sampler_run(
		study->sampler, &experiment,
		(struct stopping_rule){ sampler_affordable(study->sampler, 1, BASELINE_SECONDS) });

	return study_report_failure(study, err, &experiment.failure, "the winner", NULL);
}

static int store_untuned(const struct session_options *options, struct program *program)
{
	struct session session;
	int err = session_load(&session, options, program);

	err = err ?: session_start(&session);
	err = err ?: session_begin(&session);
	err = err ?: sample_baseline(&session.study);
	return session_close(&session, err, true);
}

/* The winner loses its program. It is calibrated again, as it may be many times as fast. */
static int store_winner(const struct contest_job *job, struct contender *winner)
{
	struct session_options options = *job->session;
	struct tune_options tune = job->options->tune;
	struct text_map settings = { 0 };
	int err;

	vec_for_each(setting, options.settings)
		text_map_set(&settings, setting->name, setting->value);
	text_map_set(&settings, "returns", value_type_name(job->contest.workload.returns));
	options.settings = &settings;
	options.workload = job->contest.workload;
	options.input.returns = options.workload.returns;
	options.input.compile = winner->built_with;
	if (!options.harness.events)
		options.harness.backend = job->contest.options.backend;
	tune.deadline = search_deadline(job, 0, 1);
	err = job->options->tunes ? tune_job(&options, &winner->program, tune)
				  : store_untuned(&options, &winner->program);
	text_map_free(&settings);
	return err ? fail(-err, "the winner, %s, cannot be made a run; leave it out with --only",
			  winner->name)
		   : 0;
}

/* Relates the record to a run whose baseline cost `baseline_cost` in the contest, and adds it. */
static int add_to_run(const char *folder, struct contest_record *record, double baseline_cost)
{
	struct ranking ranking = { 0 };
	struct run *run = NULL;
	struct log *log = NULL;
	int err = log_reopen(folder, &log), closing;

	err = err ?: run_open(folder, &run);
	err = err ?: ranking_of(run, &ranking);
	if (!err)
		contest_relate(record, &ranking, baseline_cost);
	err = err ?: log_cut(log, run->health.whole_size);
	err = err ?: recording_append(log, record);
	closing = log_close(log);
	ranking_free(&ranking);
	run_free(run);
	return err ?: closing;
}

static int store(const struct contest_job *job, struct contest_record *record)
{
	struct contender *winner = contest_winner(&job->contest);
	const char *folder = job->session->folder;

	if (folder)
		return store_winner(job, winner) ?: add_to_run(folder, record, winner->cost.mean);
	return job->options->old ? add_to_run(job->options->old->folder, record,
					      job->contest.contenders.at[0]->cost.mean)
				 : 0;
}

int contest_job(const struct session_options *session_options, struct contest_options *options,
		struct contest_record *record)
{
	struct contest_job job = { session_options, options };
	const char *folder = session_options->folder;
	int err = folder ? log_check_new(folder, session_options->replaces) : 0;

	err = err ?: hold_contest(&job);
	if (!err) {
		*record = contest_describe(&job.contest, options->passes ? &job.passes : NULL);
		err = store(&job, record);
	}
	free(job.passes.pipeline);
	contest_free(&job.contest);
	return err;
}
