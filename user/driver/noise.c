// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/noise.h"

#include <math.h>

#include "base/numbers.h"
#include "base/process.h"
#include "base/progress.h"
#include "search/catalogue.h"
#include "trace/perfetto.h"

/* A small space is measured several times over, since resolution is judged across subjects. */
#define FEWEST_SUBJECTS 16
#define PLANNED_SECONDS 2.0
#define FEWEST_SAMPLES 4
#define MOST_SAMPLES 400

/* One backend. */
struct lane {
	struct backend_noise *result;
	struct harness *harness; /* NULL if it is not available */
	struct samples *subjects;
	struct blame blame;
};

struct survey {
	struct session *session;
	const struct noise_options *options;
	struct noise_report *report;
	struct catalogue catalogue;
	VEC(struct version) versions; /* of the schedules, which the subjects go round */
	size_t subject_count;
	VEC(struct lane) lanes;

	struct tracer *tracer; /* NULL if there is none */
	struct census census;
	struct progress progress;
	u64 taken, planned;
};

static void encode_schedules(struct survey *survey)
{
	const struct space *space = survey->session->input.space;

	for (u64 i = 0; i < survey->catalogue.selection->count; i++)
		vec_push(&survey->versions,
			 version_make(
				 space_arrange(space, catalogue_schedule(&survey->catalogue, i)),
				 space->hot_block, 0));
	survey->subject_count = MAX(survey->versions.count, FEWEST_SUBJECTS);
}

/* The first backend that works sets the size of a sample for all. */
static int open_lane(struct survey *survey, struct lane *lane, struct sample_size *size)
{
	struct harness_options options = survey->session->options.harness;
	struct buffer why = { 0 };
	int err;

	options.why = options.backend ? NULL : &why;
	options.backend = lane->result->name;
	options.size = *size;
	if (equals(options.backend, backend_tsc.name))
		options.events = NULL;
	lane->subjects = xcalloc(survey->subject_count, sizeof(*lane->subjects));
	err = harness_open(&survey->session->workload, &options, &lane->harness);
	lane->result->available = !err;
	if (!err)
		*size = (struct sample_size){ harness_calibration(lane->harness)->calls,
					      (s64)harness_calibration(lane->harness)->warmup };
	if (err == -ENODEV && options.why) {
		lane->result->why = xstrdup(buffer_text(&why));
		err = 0;
	}
	buffer_free(&why);
	return err;
}

static int open_lanes(struct survey *survey)
{
	const struct harness_options *given = &survey->session->options.harness;
	struct sample_size size = given->size;
	bool has_any = false;
	int err = 0;

	for (const struct backend_ops *const *ops = harness_backends; *ops; ops++)
		if (!given->backend || equals(given->backend, (*ops)->name))
			vec_add(&survey->report->backends)->name = (*ops)->name;
	vec_for_each(result, &survey->report->backends) {
		vec_add(&survey->lanes)->result = result;
		err = err ?: open_lane(survey, vec_last(&survey->lanes), &size);
		has_any |= result->available;
	}
	return err || has_any ? err
			      : fail(ENODEV, "no backend works: %s",
				     vec_last(&survey->lanes)->result->why);
}

static int start_tracing(struct survey *survey)
{
	struct buffer *perfetto = survey->options->perfetto, why = { 0 };
	struct trace_report *trace = &survey->report->trace;
	int core = (int)survey->report->core;

	if (survey->options->tracing == TRACE_NEVER)
		buffer_printf(&why, "--no-trace was given");
	else
		trace->available = !tracer_open(core, &survey->tracer, &why);
	trace->why = trace->available ? NULL : xstrdup(buffer_text(&why));
	buffer_free(&why);
	if (!trace->available)
		return survey->options->tracing == TRACE_ALWAYS
			       ? fail(EPERM, "cannot trace: %s", trace->why)
			       : 0;
	census_begin(&survey->census, core);
	if (!perfetto)
		return 0;
	perfetto_begin(perfetto, core);
	vec_for_each(lane, &survey->lanes)
		if (lane->harness)
			perfetto_name_track(perfetto,
					    TRACK_FIRST_FREE + (int)(lane - survey->lanes.at),
					    lane->result->name);
	return 0;
}

static const struct timeline *collect(struct survey *survey)
{
	const struct timeline *timeline = tracer_collect(survey->tracer);

	census_add(&survey->census, timeline);
	if (survey->options->perfetto)
		perfetto_add_spans(survey->options->perfetto, timeline);
	return timeline;
}

static void draw_samples(const struct survey *survey, const struct lane *lane,
			 const struct sample_batch *batch)
{
	struct buffer name = { 0 };

	vec_for_each(span, &batch->readings->spans) {
		const struct sample *sample =
			&batch->samples.rows.at[(span - batch->readings->spans.at) %
						batch->samples.rows.count];

		buffer_truncate(&name, 0);
		buffer_printf(&name, "schedule ");
		selection_print_rank(survey->catalogue.selection,
				     sample->subject % survey->versions.count, &name);
		perfetto_add_slice(survey->options->perfetto,
				   TRACK_FIRST_FREE + (int)(lane - survey->lanes.at),
				   buffer_text(&name), tracer_time_of(survey->tracer, span->start),
				   tracer_time_of(survey->tracer, span->end),
				   json_pack("{sosi}", "cost", json_figure(sample->cost), "causes",
					     sample->disturbed));
	}
	buffer_free(&name);
}

static int review(void *context, struct sample_batch *batch)
{
	struct survey *survey = context;
	struct lane *lane = survey->lanes.at;

	while (!lane->harness || harness_instrument(lane->harness) != batch->instrument)
		lane++;
	if (survey->tracer)
		blame_samples(&lane->blame, survey->tracer, collect(survey), batch);
	if (survey->options->perfetto)
		draw_samples(survey, lane, batch);
	vec_for_each(sample, &batch->samples.rows) {
		samples_append(&lane->subjects[sample->subject], &batch->samples,
			       sample - batch->samples.rows.at);
		lane->result->samples++;
		lane->result->interrupted += (sample->disturbed & DISTURBED_INTERRUPT) != 0;
		lane->result->unwatched += (sample->disturbed & DISTURBED_UNWATCHED) != 0;
		lane->result->slow += (sample->disturbed & DISTURBED_CANARY) != 0;
	}
	survey->taken += batch->samples.rows.count;
	progress_update(&survey->progress, (double)survey->taken / (double)survey->planned,
			survey->taken, NULL);
	return 0;
}

static int run_rounds(struct survey *survey)
{
	const struct calibration *calibration = NULL;
	VEC(struct entrant) entrants = { 0 };
	struct experiment experiment = { .observer = { review, survey } };
	struct sampler *sampler;
	double round_seconds = 0;
	u32 rounds;
	int err;

	vec_for_each(lane, &survey->lanes) {
		for (size_t i = 0; lane->harness && i < survey->subject_count; i++) {
			calibration = harness_calibration(lane->harness);
			round_seconds += calibration->sample_seconds;
			*vec_add(&entrants) =
				(struct entrant){ &survey->versions.at[i % survey->versions.count],
						  i, harness_instrument(lane->harness) };
		}
	}
	rounds = survey->options->samples
			 ?: (u32)CLAMP(PLANNED_SECONDS / round_seconds, FEWEST_SAMPLES,
				       MOST_SAMPLES);
	survey->planned = (u64)rounds * entrants.count;
	survey->progress = progress_start("samples");
	experiment.count = entrants.count;
	experiment.entrants = entrants.at;
	sampler = sampler_create(calibration, NULL, survey->session->workload.seed);
	sampler_observe(sampler, neighbour_observer(survey->session->neighbour));
	err = sampler_run(sampler, &experiment, (struct stopping_rule){ rounds, CORE_ANY });
	progress_finish(&survey->progress);
	sampler_free(sampler);
	survey->report->rounds = survey->taken / MAX(entrants.count, 1);
	vec_free(&entrants);
	if (!err && survey->report->rounds < 2)
		return fail(EINTR, "stopped before there was anything to compare");
	return catalogue_report_failure(&survey->catalogue, err, &experiment.failure,
					experiment.failure.index % survey->subject_count %
						survey->versions.count);
}

static struct event_range range_of(const struct survey *survey, const struct lane *lane,
				   size_t event)
{
	double *counts = xcalloc(lane->result->samples, sizeof(*counts));
	struct event_range range = { xstrdup(
		harness_counting(lane->harness)->list.columns.at[event]) };
	size_t count = 0;

	for (const struct samples *own = lane->subjects;
	     own < lane->subjects + survey->subject_count; own++)
		for (size_t row = 0; row < own->rows.count; row++)
			counts[count++] = (double)samples_counts(own, row)[event] /
					  (double)lane->result->calls;
	numbers_sort(counts, count);
	range.least = counts[0];
	range.median = numbers_quantile(counts, count, 0.5);
	range.most = counts[count - 1];
	free(counts);
	return range;
}

static void sum_up_lane(const struct survey *survey, struct lane *lane)
{
	struct backend_noise *result = lane->result;

	result->unit = calibration_unit(harness_calibration(lane->harness));
	result->calls = harness_calibration(lane->harness)->calls;
	result->retaken = harness_retakes(lane->harness);
	result->noise = noise_of(lane->subjects, survey->subject_count, survey->versions.count);
	for (size_t i = 0; i < harness_counting(lane->harness)->list.columns.count; i++)
		vec_push(&result->events, range_of(survey, lane, i));
	vec_for_each(other, &survey->lanes)
		if (other->harness)
			agreement_set(&result->agreement, other->result->name,
				      other == lane
					      ? result->noise.repeatability
					      : noise_agreement(lane->subjects, other->subjects,
								survey->versions.count));
	result->is_traced = survey->tracer;
	result->unexplained = lane->blame.unexplained;
	blame_sort(&lane->blame);
	vec_copy(&result->causes, &lane->blame.culprits);
	lane->blame.culprits.count = 0;
}

static void finish_tracing(struct survey *survey)
{
	const struct census *census = &survey->census;

	census_end(&survey->census);
	collect(survey);
	if (survey->options->perfetto)
		perfetto_end(survey->options->perfetto);
	survey->report->trace.lost = tracer_lost(survey->tracer);
	for (enum source i = 0; i < SOURCE_COUNT; i++)
		*vec_add(&survey->report->trace.sources) = (struct source_count){
			source_name(i), census->traced[i], (double)census->nanoseconds[i] / 1e9,
			census->counted[i] < 0 ? NAN : (double)census->counted[i]
		};
}

static void survey_free(struct survey *survey)
{
	tracer_close(survey->tracer);
	vec_for_each(lane, &survey->lanes) {
		for (size_t i = 0; lane->subjects && i < survey->subject_count; i++)
			samples_free(&lane->subjects[i]);
		free(lane->subjects);
		harness_close(lane->harness);
		blame_free(&lane->blame);
	}
	vec_free(&survey->lanes);
	vec_for_each(version, &survey->versions)
		version_free(version);
	vec_free(&survey->versions);
	catalogue_free(&survey->catalogue);
}

static int survey_selection(struct survey *survey, const struct selection *selection)
{
	int err;

	if (MAX(selection->count, FEWEST_SUBJECTS) * survey->options->samples > NOISE_MAX_SAMPLES)
		return fail(
			E2BIG,
			"noise takes at most %d samples under each backend; lower --sample or --samples",
			NOISE_MAX_SAMPLES);
	catalogue_init(&survey->catalogue, &survey->session->study, selection);
	encode_schedules(survey);
	stop_catch_signals();
	err = open_lanes(survey);
	err = err ?: start_tracing(survey);
	err = err ?: run_rounds(survey);
	if (!err && survey->tracer)
		finish_tracing(survey);
	vec_for_each(lane, &survey->lanes)
		if (!err && lane->harness)
			sum_up_lane(survey, lane);
	survey_free(survey);
	return err;
}

int noise_job(const struct session_options *session_options, const struct noise_options *options,
	      struct noise_report *report)
{
	struct selection selection;
	struct session session;
	int err = session_load(&session, session_options, NULL);

	if (!err) {
		session.study.space = session.input.space;
		selection_init(&selection, session.input.space, &options->selection);
		*report = (struct noise_report){ xstrdup(session.input.space->input->name),
						 session_options->harness.backend_options.core,
						 selection.count };
		err = survey_selection(&(struct survey){ &session, options, report }, &selection);
		selection_free(&selection);
	}
	return session_close(&session, err, true);
}
