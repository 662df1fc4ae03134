// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/noise_survey.h"

#include "analyze/noise.h"
#include "base/numbers.h"
#include "base/process.h"
#include "base/progress.h"
#include "trace/blame.h"
#include "trace/census.h"
#include "trace/perfetto.h"
#include "target/x86/layout.h"

/* A small space is measured several times over, since resolution is judged across subjects. */
#define FEWEST_SUBJECTS 16
#define PLANNED_SECONDS 2.0
#define FEWEST_SAMPLES 4
#define MOST_SAMPLES 400

/* One backend. */
struct lane {
	const char *name;
	struct harness *harness; /* NULL if it is not available */
	struct buffer why;
	struct samples *subjects;
	struct blame blame;
	u64 samples, interrupted, slow;
};

struct noise_survey {
	struct study *study;
	const struct selection *selection;
	const struct noise_options *options;
	VEC(struct code) codes; /* of the schedules, which the subjects go round */
	size_t subject_count;
	u32 rounds;
	VEC(struct lane) lanes;

	struct tracer *tracer; /* NULL if there is none */
	struct buffer why_untraced;
	struct census census;
};

static void encode_schedules(struct noise_survey *survey)
{
	const struct space *space = survey->study->space;
	u16 *schedule = xcalloc(space->length, sizeof(*schedule));

	for (u64 i = 0; i < survey->selection->count; i++) {
		struct code *code = vec_add(&survey->codes);

		x86_layout(space->function, code);
		selection_schedule(survey->selection, i, schedule);
		space_encode(space, schedule, code);
	}
	survey->subject_count = MAX(survey->codes.count, FEWEST_SUBJECTS);
	free(schedule);
}

/* The first backend that works sets the size of a sample for all. */
static int open_lanes(struct noise_survey *survey)
{
	const struct harness_options *given = &survey->study->options;
	struct harness_options options = *given;
	bool has_any = false;

	options.observer = NULL;
	for (const struct backend_ops *const *ops = harness_backends; *ops; ops++) {
		struct lane *lane;
		int err;

		if (given->backend && !equals(given->backend, (*ops)->name))
			continue;
		lane = vec_add(&survey->lanes);
		lane->name = options.backend = (*ops)->name;
		lane->subjects = xcalloc(survey->subject_count, sizeof(*lane->subjects));
		options.events = *ops == &backend_tsc ? NULL : given->events;
		options.why = given->backend ? NULL : &lane->why;
		err = harness_open(survey->study->workload, &options, &lane->harness);
		if (err == -ENODEV && options.why)
			continue;
		if (err)
			return err;
		options.calls = lane->harness->calibration.calls;
		options.warmup = (s64)lane->harness->calibration.warmup;
		has_any = true;
	}
	return has_any ? 0
		       : fail(ENODEV, "no backend works: %s",
			      buffer_text(&vec_last(&survey->lanes)->why));
}

static int start_tracing(struct noise_survey *survey)
{
	int core = survey->study->options.backend_options.core;
	struct buffer *perfetto = survey->options->perfetto;

	if (survey->options->tracing == TRACE_NEVER)
		buffer_printf(&survey->why_untraced, "--no-trace was given");
	else if (!tracer_open(core, &survey->tracer, &survey->why_untraced))
		census_begin(&survey->census, core);
	else if (survey->options->tracing == TRACE_ALWAYS)
		return fail(EPERM, "cannot trace: %s", buffer_text(&survey->why_untraced));
	if (!perfetto)
		return 0;
	perfetto_begin(perfetto, core);
	for (size_t i = 0; i < survey->lanes.count; i++)
		if (survey->lanes.at[i].harness)
			perfetto_name_track(perfetto, TRACK_FIRST_FREE + (int)i,
					    survey->lanes.at[i].name);
	return 0;
}

static const struct timeline *collect(struct noise_survey *survey)
{
	const struct timeline *timeline = tracer_collect(survey->tracer);

	census_add(&survey->census, timeline);
	if (survey->options->perfetto)
		perfetto_add_spans(survey->options->perfetto, timeline);
	return timeline;
}

static void print_name(const struct noise_survey *survey, u32 subject, struct buffer *name)
{
	buffer_truncate(name, 0);
	buffer_printf(name, "schedule ");
	selection_print_rank(survey->selection, subject % survey->codes.count, name);
}

static void draw_samples(const struct noise_survey *survey, const struct lane *lane)
{
	const struct harness *harness = lane->harness;
	struct buffer name = { 0 };

	for (size_t i = 0; i < harness->windows.count; i++) {
		const struct sample *sample =
			&harness->samples.rows.at[i % harness->samples.rows.count];

		print_name(survey, sample->subject, &name);
		perfetto_add_slice(survey->options->perfetto,
				   TRACK_FIRST_FREE + (int)(lane - survey->lanes.at),
				   buffer_text(&name),
				   tracer_time_of(survey->tracer, harness->windows.at[i].start),
				   tracer_time_of(survey->tracer, harness->windows.at[i].end),
				   json_pack("{sosi}", "cost", json_figure(sample->cost), "causes",
					     sample->disturbed));
	}
	buffer_free(&name);
}

static int run_queue(struct noise_survey *survey, struct lane *lane)
{
	struct harness *harness = lane->harness;
	int err = harness_run(harness);

	if (err == -EFAULT || err == -EILSEQ) {
		struct buffer name = { 0 };

		print_name(survey, harness->failure.subject, &name);
		err = study_report_failure(survey->study, harness, buffer_text(&name), NULL);
		buffer_free(&name);
	}
	if (err)
		return err;
	if (survey->tracer)
		blame_samples(&lane->blame, survey->tracer, collect(survey), harness, NULL);
	if (survey->options->perfetto)
		draw_samples(survey, lane);
	vec_for_each(sample, &harness->samples.rows) {
		samples_append(&lane->subjects[sample->subject], &harness->samples,
			       sample - harness->samples.rows.at);
		lane->samples++;
		lane->interrupted += (sample->disturbed & DISTURBED_INTERRUPT) != 0;
		lane->slow += (sample->disturbed & DISTURBED_CANARY) != 0;
	}
	return 0;
}

static int run_turn(struct noise_survey *survey, struct lane *lane, const u32 *order)
{
	int err = 0;

	for (size_t i = 0; lane->harness && i < survey->subject_count && !err; i++) {
		const struct code *code = &survey->codes.at[order[i] % survey->codes.count];

		harness_queue(lane->harness, study_place(survey->study, code, 0), order[i],
			      !survey->rounds);
		if (i + 1 == survey->subject_count ||
		    lane->harness->subjects.count >= harness_batch_size(lane->harness))
			err = run_queue(survey, lane);
	}
	return err;
}

static u32 plan_rounds(const struct noise_survey *survey)
{
	double seconds = 0;

	vec_for_each(lane, &survey->lanes)
		if (lane->harness)
			seconds += lane->harness->calibration.sample_seconds *
				   (double)survey->subject_count;
	return survey->options->samples
		       ?: (u32)CLAMP(PLANNED_SECONDS / seconds, FEWEST_SAMPLES, MOST_SAMPLES);
}

/* Each round takes every subject once under each backend, and another backend goes first. */
static int run_rounds(struct noise_survey *survey)
{
	u32 *order = xcalloc(survey->subject_count, sizeof(*order)), planned = plan_rounds(survey);
	struct progress progress = progress_start("rounds");
	int err = 0;

	for (u32 i = 0; i < survey->subject_count; i++)
		order[i] = i;
	for (; survey->rounds < planned && !err && !stop_requested(); survey->rounds++) {
		random_shuffle(&survey->study->random, order, survey->subject_count);
		for (size_t i = 0; i < survey->lanes.count && !err; i++)
			err = run_turn(
				survey,
				&survey->lanes.at[(i + survey->rounds) % survey->lanes.count],
				order);
		progress_update(&progress, (double)survey->rounds / planned, survey->rounds, NULL);
	}
	progress_finish(&progress);
	free(order);
	if (!err && survey->rounds < 2)
		return fail(EINTR, "stopped before there was anything to compare");
	return err;
}

/* Per call, over the samples of all schedules. */
static json_t *describe_event(const struct noise_survey *survey, const struct lane *lane,
			      size_t event)
{
	double *counts = xcalloc(lane->samples, sizeof(*counts));
	size_t count = 0;
	json_t *members;

	for (const struct samples *own = lane->subjects;
	     own < lane->subjects + survey->subject_count; own++)
		for (size_t row = 0; row < own->rows.count; row++)
			counts[count++] = (double)samples_counts(own, row)[event] /
					  (double)lane->harness->calibration.calls;
	numbers_sort(counts, count);
	members = json_pack("{sosfsfsf}", "name",
			    json_text(lane->harness->counting.list.columns.at[event]), "least",
			    counts[0], "median", numbers_quantile(counts, count, 0.5), "most",
			    counts[count - 1]);
	free(counts);
	return members;
}

static json_t *describe_lane(const struct noise_survey *survey, const struct lane *lane)
{
	json_t *members = json_pack("{sssbsIsI}", "name", lane->name, "available",
				    lane->harness != NULL, "samples", (json_int_t)lane->samples,
				    "interrupted", (json_int_t)lane->interrupted);
	json_t *agreement, *events;
	struct noise noise;

	if (!lane->harness) {
		json_object_set_new(members, "why", json_text(buffer_text(&lane->why)));
		return members;
	}
	events = json_array();
	for (size_t i = 0; i < lane->harness->counting.list.columns.count; i++)
		json_array_append_new(events, describe_event(survey, lane, i));
	json_object_set_new(members, "events", events);
	agreement = json_object();
	noise = noise_of(lane->subjects, survey->subject_count, survey->codes.count);
	vec_for_each(other, &survey->lanes)
		if (other->harness)
			json_object_set_new(
				agreement, other->name,
				json_figure(other == lane ? noise.repeatability
							  : noise_agreement(lane->subjects,
									    other->subjects,
									    survey->codes.count)));
	json_object_update_new(
		members,
		json_pack("{sssIsIsI sosososo so}", "unit", harness_unit(lane->harness), "calls",
			  (json_int_t)lane->harness->calibration.calls, "slow",
			  (json_int_t)lane->slow, "retaken", (json_int_t)lane->harness->retakes,
			  "spread", json_figure(noise.spread), "tail", json_figure(noise.tail),
			  "worst", json_figure(noise.worst), "resolution",
			  json_figure(noise.resolution), "agreement", agreement));
	if (survey->tracer)
		json_object_update_new(
			members, json_pack("{sosI}", "causes", blame_to_json(&lane->blame),
					   "unexplained", (json_int_t)lane->blame.unexplained));
	return members;
}

static json_t *finish_tracing(struct noise_survey *survey)
{
	if (!survey->tracer)
		return json_pack("{sbso}", "available", false, "why",
				 json_text(buffer_text(&survey->why_untraced)));
	census_end(&survey->census);
	collect(survey);
	if (survey->options->perfetto)
		perfetto_end(survey->options->perfetto);
	return json_pack("{sbsIso}", "available", true, "lost",
			 (json_int_t)tracer_lost(survey->tracer), "sources",
			 census_to_json(&survey->census));
}

static json_t *describe(struct noise_survey *survey)
{
	json_t *trace = finish_tracing(survey), *backends = json_array();

	vec_for_each(lane, &survey->lanes)
		json_array_append_new(backends, describe_lane(survey, lane));
	return json_pack("{sosisIsisoso}", "function", json_text(survey->study->space->input->name),
			 "core", survey->study->options.backend_options.core, "schedules",
			 (json_int_t)survey->codes.count, "rounds", survey->rounds, "backends",
			 backends, "trace", trace);
}

static void survey_free(struct noise_survey *survey)
{
	tracer_close(survey->tracer);
	buffer_free(&survey->why_untraced);
	vec_for_each(lane, &survey->lanes) {
		for (size_t i = 0; i < survey->subject_count; i++)
			samples_free(&lane->subjects[i]);
		free(lane->subjects);
		harness_close(lane->harness);
		blame_free(&lane->blame);
		buffer_free(&lane->why);
	}
	vec_free(&survey->lanes);
	vec_for_each(code, &survey->codes)
		code_free(code);
	vec_free(&survey->codes);
}

int noise_survey(struct study *study, const struct selection *selection,
		 const struct noise_options *options, json_t **result)
{
	struct noise_survey survey = { study, selection, options };
	int err;

	if (MAX(selection->count, FEWEST_SUBJECTS) * options->samples > NOISE_MAX_SAMPLES)
		return fail(
			E2BIG,
			"noise takes at most %d samples under each backend; lower --sample or --samples",
			NOISE_MAX_SAMPLES);
	encode_schedules(&survey);
	err = open_lanes(&survey);
	err = err ?: start_tracing(&survey);
	err = err ?: run_rounds(&survey);
	if (!err)
		*result = describe(&survey);
	survey_free(&survey);
	return err;
}
