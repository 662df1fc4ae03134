// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/contest_run.h"

#include "base/host.h"
#include "cli/tuning.h"
#include "report/contest.h"
#include "run/compatibility.h"

#define BASELINE_SECONDS 0.1

int contest_run_inherit(struct invocation *invocation, const struct run *run)
{
	static const char *const others[] = { "optimize", "march", "cflags", "cc",
					      "seed",	  "calls", "warmup" };
	json_t *settings = json_object_get(run_record(run, "header"), "settings");
	int err = invocation_inherit(invocation, settings);

	for (size_t i = 0; i < ARRAY_SIZE(others) && !err; i++)
		if (json_object_get(settings, others[i]))
			err = invocation_default(invocation, others[i],
						 json_get_text(settings, others[i]));
	return err;
}

int contest_run_check(const struct invocation *invocation, const struct contest *contest,
		      const struct run *run)
{
	struct run_compatibility stored = run_compatibility_of(run), wanted = stored;
	json_t *header = json_deep_copy(run_record(run, "header"));
	struct header_record decoded;
	struct buffer why = { 0 };
	int err = 0;

	/* What only decides which schedules a run holds stays as it is there. */
	json_object_update_new(json_object_get(header, "settings"),
			       invocation_settings(invocation));
	json_object_set_new(header, "entry", json_text(contest->workload.entry));
	json_object_set_new(header, "host", host_describe(contest->options.backend_options.core));
	schema_decode(header_record_schema(), header, &decoded);
	wanted.header = &decoded;
	wanted.program = &contest->contenders.at[0]->program;
	wanted.backend = NULL;
	if (!run_compatibility_check(&stored, &wanted, &why))
		err = fail(
			EINVAL,
			"cannot add the contest to %s: %s. Give the files and options of that run, "
			"or start a new one with -o",
			run->folder, buffer_text(&why));
	schema_free(header_record_schema(), &decoded);
	json_decref(header);
	buffer_free(&why);
	return err;
}

/* What measuring_load does, for a program that is already built. */
static int load_winner(struct invocation *invocation, struct contender *winner,
		       const struct contest *contest, struct measuring *measuring)
{
	struct input *input = &measuring->input;
	struct study *study = &measuring->study;
	int err = invocation_default(invocation, "returns",
				     value_type_name(contest->workload.returns));

	*input = (struct input){ .function = contest->function, .entry = contest->workload.entry };
	SWAP(input->program, winner->program);
	err = err
		      ?: input_make_space(invocation, input, option_text(invocation, "block"),
					  &input->space);
	if (err)
		return fail(-err, "the winner, %s, cannot be made a run; leave it out with --only",
			    winner->name);
	*study = (struct study){ input->space, &measuring->workload,
				 .folder = option_text(invocation, "output"),
				 .started = invocation->started, .random = contest->random };
	/* It calibrates again, since the winner may be many times as fast as the baseline. */
	err = measuring_harness_options(invocation, &study->options);
	study->options.backend_options.core = contest->options.backend_options.core;
	if (!study->options.events)
		study->options.backend = contest->options.backend;
	return err
		       ?: workload_init(&measuring->workload, &input->program, input->space->input,
					&contest->workload);
}

static int sample_baseline(struct study *study)
{
	struct variant variant = study_place(study, &study->baseline, study->placements[0]);
	double deadline = seconds_now() + BASELINE_SECONDS;
	int err;

	do {
		for (size_t i = 0; i < harness_batch_size(study->harness); i++)
			harness_queue(study->harness, variant, SUBJECT_BASELINE, false);
		err = study_run(study, study->harness, PHASE_EXPLORE);
	} while (!err && seconds_now() < deadline);
	if (err == -EFAULT || err == -EILSEQ)
		return study_report_failure(study, study->harness, "the winner", NULL);
	return err;
}

int contest_run_create(struct invocation *invocation, struct contender *winner,
		       const struct contest *contest, double deadline)
{
	struct measuring measuring = { 0 };
	int err = load_winner(invocation, winner, contest, &measuring);

	if (!err && option_given(invocation, "tune")) {
		err = tuning_run(invocation, &measuring, &winner->built_with, deadline);
	} else if (!err) {
		err = measuring_open(invocation, &measuring) ?: sample_baseline(&measuring.study);
		err = study_close(&measuring.study, err, true);
	}
	measuring_free(&measuring);
	return err;
}

int contest_run_add(const char *folder, json_t *record, double baseline_cost)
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
	err = err ?: recording_add(log, "contest", json_deep_copy(record));
	closing = log_close(log);
	ranking_free(&ranking);
	run_free(run);
	return err ?: closing;
}
