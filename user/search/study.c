// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/study.h"

#include <stdio.h>

#include "exec/calibration_record.h"
#include "sched/pipeline.h"
#include "search/race.h"
#include "search/variation.h"
#include "run/compatibility.h"
#include "target/x86/layout.h"
#include "target/x86/text.h"

/* Compilers align functions to this, so a linker can give an object any multiple of it. */
#define FUNCTION_ALIGNMENT 16
#define PLACEMENT_SECONDS 0.03

struct variant study_place(const struct study *study, const struct code *code, u32 placement)
{
	const struct space *space = study->space;
	u32 hot_block = pipeline_block_index(space->input, code->blocks.count, space->hot_block,
					     space->hot_block);

	return (struct variant){ code, x86_lead(space->input, code, hot_block, placement) };
}

static json_t *read_clocks(const struct study *study)
{
	return json_pack("{sfsf}", "seconds", seconds_now() - study->started, "seconds_in_kernel",
			 study->seconds_in_kernel);
}

int study_run(struct study *study, struct harness *harness, const char *phase)
{
	double before = harness->seconds_in_kernel;
	int err = harness_run(harness);
	json_t *members;

	study->seconds_in_kernel += harness->seconds_in_kernel - before;
	if (err || !phase || !harness->samples.rows.count)
		return err;
	members = read_clocks(study);
	json_object_set_new(members, "phase", json_string(phase));
	if (harness->notes)
		json_object_update(members, harness->notes);
	return recording_add_samples(study->log, members, &harness->samples);
}

json_t *study_list_blocks(const struct study *study, const struct function *function)
{
	json_t *blocks = json_array();

	vec_for_each(selected, &study->space->selected)
		json_array_append_new(
			blocks, x86_describe_block(function, variation_block(study->space, function,
									     selected->index)));
	return blocks;
}

int study_report_failure(const struct study *study, const struct harness *harness, const char *name,
			 const struct function *candidate)
{
	json_t *before = study_list_blocks(study, study->space->input);
	json_t *after = candidate ? study_list_blocks(study, candidate) : NULL;

	notice("mismatch: %s %s", name, buffer_text(&harness->failure.text));
	for (size_t i = 0; i < json_array_size(after); i++) {
		const json_t *left = json_array_get(before, i), *right = json_array_get(after, i);

		fprintf(stderr, "\n  %-44s %s\n", "baseline", name);
		for (size_t j = 0; j < MAX(json_array_size(left), json_array_size(right)); j++)
			fprintf(stderr, "  %-44s %s\n",
				json_string_value(json_array_get(left, j)) ?: "",
				json_string_value(json_array_get(right, j)) ?: "");
	}
	json_decref(before);
	json_decref(after);
	return fail(
		ECANCELED,
		"the run stops here. If pointers overlap despite --no-alias or restrict, try --memory "
		"strict; if the code is not typed, give --returns; otherwise, please report a bug");
}

static void list_placements(struct study *study)
{
	const struct function *input = study->space->input;
	u32 natural;

	x86_layout(input, &study->baseline);
	natural = (input->start + study->baseline.blocks.at[study->space->hot_block].offset) %
		  CACHE_LINE;
	study->placements[study->placement_count++] = natural;
	if (input->pinned)
		return;
	for (u32 step = FUNCTION_ALIGNMENT; step < CACHE_LINE; step += FUNCTION_ALIGNMENT)
		study->placements[study->placement_count++] = (natural + step) % CACHE_LINE;
	/* Schedules run on the boundary, and must not get the credit for that. */
	if (natural % FUNCTION_ALIGNMENT)
		study->placements[study->placement_count++] = 0;
}

static json_t *describe_baseline(const struct study *study, json_t *placements)
{
	struct buffer result = { 0 };
	char hex[2 * HASH_BYTES + 1];
	u8 hash[HASH_BYTES];
	json_t *baseline;

	harness_print_result(study->harness, &study->harness->first_result, &result);
	space_hash_function(study->space, study->space->input, hash);
	print_hex(hex, hash, sizeof(hash));
	baseline = json_pack("{sssssiso}", "result", buffer_text(&result), "hash", hex, "placement",
			     study->placements[0], "placements", placements);
	buffer_free(&result);
	return baseline;
}

/* Puts first the placement that a stored run found best. */
static void follow_placement(struct study *study, const struct run *run)
{
	s64 best = json_get_integer(run_record(run, "baseline"), "placement");

	for (size_t i = 1; i < study->placement_count; i++)
		if (study->placements[i] == best)
			SWAP(study->placements[0], study->placements[i]);
}

int study_place_baseline(struct study *study)
{
	struct race race = { study, study->harness, "placement" };
	json_t *placements = json_array();
	int err;

	for (size_t i = 0; i < study->placement_count; i++)
		race_enter(&race, NULL, &study->baseline, study->placements[i]);
	err = race_sample(&race, race_affordable(&race, PLACEMENT_SECONDS));
	vec_for_each(runner, &race.runners)
		json_array_append_new(placements,
				      json_pack("{siso}", "placement", runner->placement, "cost",
						json_figure(runner->estimate.cost)));
	study->placement_is_doubtful =
		!study->pattern && race_fewest_undisturbed(&race) < RACE_FEWEST_SAMPLES;
	race_keep_best(&race, study->placement_count);
	for (size_t i = 0; i < study->placement_count; i++)
		study->placements[i] = race.runners.at[i].placement;
	race_free(&race);
	if (study->pattern)
		follow_placement(study, study->pattern);
	if (err) {
		json_decref(placements);
		return err;
	}
	return recording_add(study->log, "baseline", describe_baseline(study, placements));
}

static int begin(struct study *study, json_t *header, json_t *space)
{
	int err = recording_begin(study->log, json_incref(header), study->workload->program);

	err = err ?: recording_add(study->log, "space", json_incref(space));
	err = err ?: recording_add(study->log, "calibration", calibration_to_json(study->harness));
	list_placements(study);
	return err ?: study_place_baseline(study);
}

int study_open(struct study *study, json_t *header, json_t *space, bool replace)
{
	int err;

	if (study->previous)
		return study_resume(study, header, space, study->previous);
	err = log_check_new(study->folder, replace);
	err = err ?: harness_open(study->workload, &study->options, &study->harness);
	err = err ?: log_create(study->folder, replace, &study->log);
	err = err ?: begin(study, header, space);
	json_decref(header);
	json_decref(space);
	return err;
}

static int check_resumable(const struct study *study, const struct run *run, const json_t *header,
			   const json_t *space)
{
	struct header_record wanted_header;
	struct space_record wanted_space;
	struct run_compatibility stored = run_compatibility_of(run);
	struct run_compatibility wanted = { &wanted_header, &wanted_space, study->workload->program,
					    study->options.backend };
	struct buffer why = { 0 };
	int err = 0;

	schema_decode(header_record_schema(), header, &wanted_header);
	schema_decode(space_record_schema(), space, &wanted_space);
	if (!run_has(run, RECORD_HEADER) || !run_has(run, RECORD_SPACE) ||
	    !run_record(run, "calibration") || !run_record(run, "baseline"))
		buffer_printf(&why, "its opening records are damaged");
	else if (run_record(run, "merge"))
		buffer_printf(&why, "it was merged from shards, which are resumed one by one");
	else if (run_compatibility_check(&stored, &wanted, &why))
		run_compatibility_check_shard(stored.header, wanted.header, &why);
	if (why.size)
		err = fail(
			EINVAL,
			"cannot resume %s: %s. Go on as it began, choose another folder, or replace "
			"it with --force",
			study->folder, buffer_text(&why));
	schema_free(header_record_schema(), &wanted_header);
	schema_free(space_record_schema(), &wanted_space);
	buffer_free(&why);
	return err;
}

static int go_on(struct study *study, const struct run *run, const json_t *header)
{
	const json_t *stored = run_record(run, "calibration");
	double seconds = run->seconds + seconds_now() - study->started;
	struct calibration calibration = calibration_from_json(stored, seconds);
	struct harness_options options = study->options;
	int err;

	options.backend = json_get_text(stored, "backend");
	options.calibration = &calibration;
	err = harness_open(study->workload, &options, &study->harness);
	if (err)
		return err;
	study->harness->options.backend = study->harness->backend->ops->name;
	study->harness->options.calibration = &study->harness->calibration;
	study->started -= run->seconds;
	study->seconds_in_kernel = run->seconds_in_kernel;
	/* Or each sitting would make the same random choices. */
	study->random.state = hash_with(study->random.state, run->health.whole_size);
	list_placements(study);
	follow_placement(study, run);
	err = log_cut(study->log, run->health.whole_size);
	return err ?: recording_add(study->log, "resume", json_deep_copy(header));
}

int study_resume(struct study *study, json_t *header, json_t *space, struct run **previous)
{
	struct run *run = NULL;
	int err = log_reopen(study->folder, &study->log);
	bool has_begun;

	err = err ?: run_open_partial(study->folder, &run);
	has_begun = !err && (run_record(run, "baseline") || run->health.gaps);
	if (has_begun) {
		err = check_resumable(study, run, header, space) ?: go_on(study, run, header);
	} else {
		err = err ?: harness_open(study->workload, &study->options, &study->harness);
		err = err ?: log_cut(study->log, 0);
		err = err ?: begin(study, header, space);
	}
	*previous = has_begun && !err ? run : NULL;
	if (!*previous)
		run_free(run);
	json_decref(header);
	json_decref(space);
	return err;
}

int study_close(struct study *study, int err, bool complete)
{
	int closing;

	if (!err) {
		json_t *members = read_clocks(study);

		json_object_set_new(members, "complete", json_boolean(complete));
		err = recording_add(study->log, "end", members);
	}
	harness_close(study->harness);
	code_free(&study->baseline);
	closing = log_close(study->log);
	return err ?: closing;
}
