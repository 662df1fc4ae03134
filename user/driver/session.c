// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/session.h"

#include <time.h>
#include <unistd.h>

#include "base/input_guard.h"
#include "base/process.h"
#include "exec/input_files.h"
#include "run/compatibility.h"
#include "run/describe.h"

static void make_header(struct session *session)
{
	const struct session_options *options = &session->options;
	const struct provenance *made = &session->input.provenance;

	session->header = (struct header_record){
		.version = options->version,
		.command = options->command,
		.started = time(NULL),
		.function = session->input.function,
		.entry = session->input.entry,
		.host = host_read(options->harness.backend_options.core),
		.compiler = { made->compiler, made->version, made->cpu, made->flags },
	};
	vec_for_each(setting, options->settings)
		text_map_set(&session->header.settings, setting->name, setting->value);
}

/* A log in which nothing was measured yet is no run, and is started afresh. */
static int find_previous(struct session *session)
{
	const char *folder = session->options.folder;
	int err = log_reopen(folder, &session->recorder.log);

	err = err ?: run_open_partial(folder, &session->previous);
	if (!err && !run_has(session->previous, RECORD_BASELINE) &&
	    !session->previous->health.gaps) {
		run_free(session->previous);
		session->previous = NULL;
	}
	return err;
}

/* A run goes on with the objects that its ranks and checkpoints speak of. */
static int adopt_stored_objects(struct session *session)
{
	struct run_compatibility stored = run_compatibility_of(session->previous);
	struct input *input = &session->input;
	int err;

	if (input->run || !run_has_older_build_of(&stored, &input->program))
		return 0;
	workload_free(&session->workload);
	err = input_replace_objects(&session->options.input, input, stored.program);
	return err
		       ?: workload_init(&session->workload, &input->program, input->space->input,
					&session->options.workload);
}

/* A stored run's files stand for its own --inputs, and for no other folder. */
static void forget_other_inputs(struct input *input, const char *folder)
{
	if (input->run && folder &&
	    !equals(text_map_get(&input->run->header.settings, "inputs") ?: "", folder))
		input_files_forget(&input->program);
}

int session_load(struct session *session, const struct session_options *options,
		 struct program *program)
{
	struct input *input = &session->input;
	int err;

	*session = (struct session){ *options, .recorder.started = options->started,
				     .data.mode = options->data };
	session->options.harness.has_neighbour = options->neighbour.path;
	err = program ? input_adopt(&options->input, program, input)
		      : input_open(&options->input, input);
	forget_other_inputs(input, options->workload.inputs);
	err = err
		      ?: workload_init(&session->workload, &input->program, input->space->input,
				       &options->workload);
	if (!err && options->folder)
		err = options->resumes ? find_previous(session)
				       : log_check_new(options->folder, options->replaces);
	if (!err && session->previous)
		err = adopt_stored_objects(session);
	if (err)
		return err;
	make_header(session);
	return neighbour_start(&options->neighbour, options->input.compile,
			       options->harness.backend_options, options->workload.seed,
			       &session->neighbour);
}

int session_select_blocks(struct session *session, const char *blocks)
{
	struct space *space;
	int err = input_select_blocks(&session->options.input, &session->input, blocks, &space);

	if (err)
		return err;
	session->first_space = session->input.space;
	session->input.space = space;
	text_map_set(&session->header.settings, "block", blocks);
	return 0;
}

static int check_resumable(const struct session *session)
{
	const struct run *run = session->previous;
	struct space_record space = describe_space(session->input.space, NULL);
	struct run_compatibility stored = run_compatibility_of(run);
	struct run_compatibility wanted = { &session->header, &space, &session->input.program,
					    session->options.harness.backend };
	struct buffer why = { 0 };
	int err = 0;

	if (!run_has(run, RECORD_HEADER) || !run_has(run, RECORD_SPACE) ||
	    !run_has(run, RECORD_CALIBRATION) || !run_has(run, RECORD_BASELINE))
		buffer_printf(&why, "its opening records are damaged");
	else if (run_has(run, RECORD_MERGE))
		buffer_printf(&why, "it was merged from shards, which are resumed one by one");
	else if (run_compatibility_check(&stored, &wanted, &why))
		run_compatibility_check_shard(stored.header, wanted.header, &why);
	else if (!session->input.run && equals(run->header.command, session->header.command))
		buffer_printf(
			&why,
			"; 'ordo %1$s %2$s -o %2$s --resume' uses its stored code and options",
			run->header.command, run->folder);
	if (why.size)
		err = fail(
			EINVAL,
			"cannot resume %s: %s. Go on as it began, choose another folder, or replace "
			"it with --force",
			run->folder, buffer_text(&why));
	schema_free(space_record_schema(), &space);
	buffer_free(&why);
	return err;
}

/* Opens the harness on the data that a stored run chose. */
static int open_like(struct session *session, const struct calibration_record *stored,
		     const struct harness_options *options)
{
	int err = 0;

	if (session->workload.scene)
		return data_choose(&session->workload, options, &session->data, &session->harness);
	if (stored->windows)
		err = workload_rotate(&session->workload, rotation_from_record(stored));
	session->data.changes_input = stored->changes_input;
	session->data.was_tried = stored->other_inputs_tried;
	err = err ?: harness_open(&session->workload, options, &session->harness);
	if (!err)
		data_weigh(&session->workload, session->harness);
	return err;
}

static int open_harness(struct session *session)
{
	struct harness_options options = session->options.harness;
	const struct run *previous = session->previous, *pattern = session->pattern;
	struct calibration calibration;

	if (previous) {
		calibration = calibration_from_record(&previous->calibration,
						      previous->seconds + seconds_now() -
							      session->options.started);
		options.backend = previous->calibration.backend;
		options.calibration = &calibration;
		return check_resumable(session)
			       ?: open_like(session, &previous->calibration, &options);
	}
	if (!pattern)
		return data_choose(&session->workload, &options, &session->data, &session->harness);
	options.size.calls = pattern->calibration.calls;
	if (options.size.warmup < 0)
		options.size.warmup = (s64)pattern->calibration.warmup;
	return open_like(session, &pattern->calibration, &options);
}

static int start_sampler(struct session *session, int core)
{
	struct study *study = &session->study;
	int err = session->options.traces ? tracing_open(core, &session->tracing) : 0;

	study->sampler =
		sampler_create(harness_calibration(session->harness),
			       harness_instrument(session->harness), random_next(&study->random));
	if (session->tracing)
		sampler_observe(study->sampler, tracing_observer(session->tracing));
	sampler_observe(study->sampler, neighbour_observer(session->neighbour));
	sampler_observe(study->sampler, recorder_observer(&session->recorder));
	return err;
}

int session_start(struct session *session)
{
	const struct run *previous = session->previous;
	struct study *study = &session->study;
	int err = open_harness(session);

	if (err)
		return err;
	/* What a captured call returns is the program's data, which stays out of a run. */
	if (!session->workload.scene)
		outcome_print_result(&harness_first_outcome(session->harness)->result,
				     session->workload.returns, &session->result);
	*study = (struct study){
		.testbed = testbed_create(session->harness),
		.recorder = &session->recorder,
		.previous = previous,
		/* Or each sitting would make the same random choices. */
		.random = { hash_with(session->workload.seed,
				      previous ? previous->health.whole_size : 0) },
		.result = buffer_text(&session->result),
		.data = data_describe(&session->workload, harness_calibration(session->harness),
				      &session->data, &session->caveats),
		.caveats = &session->caveats,
	};
	return start_sampler(session, session->options.harness.backend_options.core);
}

void session_share(struct session *session, struct sampler *sampler)
{
	sampler_observe(sampler, neighbour_observer(session->neighbour));
	sampler_observe(sampler, recorder_timekeeper(&session->recorder));
}

int session_follow(struct session *session, struct session *leader, struct program *program)
{
	struct harness_options harness = harness_further_options(leader->harness);
	struct session_options options = leader->options;
	struct study *study = &session->study;
	int err;

	options.folder = options.neighbour.path = harness.events = NULL;
	options.input.run = NULL;
	err = session_load(session, &options, program);
	err = err ?: workload_follow(&session->workload, &leader->workload);
	err = err ?: harness_open(&session->workload, &harness, &session->harness);
	if (err)
		return err;
	*study = (struct study){
		.sampler = sampler_create(harness.calibration, harness_instrument(session->harness),
					  random_next(&leader->study.random)),
		.recorder = &leader->recorder,
		.previous = leader->previous,
	};
	study->random.state = random_next(&leader->study.random);
	session_share(leader, study->sampler);
	testbed_admit(leader->study.testbed, session->harness);
	return 0;
}

/* What an earlier run shipped must not stay beside a log that does not speak of it. */
static int remove_best(const char *folder)
{
	static const char *const names[] = { BEST_OBJECT, BEST_ASSEMBLY };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names) && !err; i++) {
		char *path = xasprintf("%s/%s", folder, names[i]);

		err = input_guard_check(path);
		if (!err && log_exists(folder))
			unlink(path);
		free(path);
	}
	return err;
}

static int write_opening(struct session *session)
{
	struct space_record space = describe_space(session->input.space, NULL);
	struct calibration_record calibration =
		describe_calibration(session->harness, &session->workload);
	struct log *log = session->recorder.log;
	int err = recording_start(log, &session->header, &session->input.program);

	calibration.changes_input = session->data.changes_input;
	calibration.other_inputs_tried = session->data.was_tried;
	err = err ?: recording_append(log, &space);
	err = err ?: recording_append(log, &calibration);
	schema_free(space_record_schema(), &space);
	schema_free(calibration_record_schema(), &calibration);
	return err;
}

static int begin_afresh(struct session *session)
{
	const struct session_options *options = &session->options;
	int err = remove_best(options->folder);

	if (!err)
		err = session->recorder.log ? log_cut(session->recorder.log, 0)
					    : log_create(options->folder, options->replaces,
							 &session->recorder.log);
	err = err ?: write_opening(session);
	return err ?: study_place_baseline(&session->study, session->pattern);
}

static int go_on(struct session *session)
{
	const struct run *previous = session->previous;

	session->recorder.started -= previous->seconds;
	session->recorder.seconds_in_kernel = previous->seconds_in_kernel;
	placements_prefer(&session->study.baseline, previous->baseline.placement);
	return log_cut(session->recorder.log, previous->health.whole_size)
		       ?: recording_resume(session->recorder.log, &session->header);
}

int session_begin(struct session *session)
{
	struct space *space = session->input.space;
	int err;

	session->study.space = space;
	placements_list(&session->study.baseline, space->input, space->hot_block);
	if (!session->options.folder)
		return study_rank_placements(&session->study);
	err = session->previous ? go_on(session) : begin_afresh(session);
	stop_catch_signals();
	return err;
}

int session_move(struct session *session, int core, struct log *log)
{
	struct harness_options options = harness_further_options(session->harness);

	options.backend_options.core = core;
	session->recorder.log = log;
	session->recorder.seconds_in_kernel = 0;
	session->study.random.state = hash_with(session->study.random.state, core);
	return harness_open(&session->workload, &options, &session->harness)
		       ?: start_sampler(session, core);
}

int session_close(struct session *session, int err, bool complete)
{
	struct end_record end = { recorder_clocks(&session->recorder), complete };
	int closing;

	if (!err && session->recorder.log)
		err = recording_append(session->recorder.log, &end);
	closing = log_close(session->recorder.log);
	tracing_sum_up(session->tracing);
	tracing_close(session->tracing);
	placements_free(&session->study.baseline);
	sampler_free(session->study.sampler);
	testbed_free(session->study.testbed);
	free(session->study.data);
	words_free(&session->caveats);
	buffer_free(&session->result);
	harness_close(session->harness);
	run_free(session->previous);
	neighbour_stop(session->neighbour);
	workload_free(&session->workload);
	space_free(session->first_space);
	schema_free(header_record_schema(), &session->header);
	input_free(&session->input);
	return err ?: closing;
}
