// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/study.h"

#include <stdio.h>

#include "run/describe.h"
#include "sched/pipeline.h"

#define PLACEMENT_SECONDS 0.03

u32 study_block(const struct study *study, const struct function *function, u32 block)
{
	const struct space *space = study->space;

	return pipeline_block_index(space->input, function->blocks.count, space->hot_block, block);
}

struct version study_version(const struct study *study, struct function *function, u32 placement)
{
	return version_make(function, study_block(study, function, study->space->hot_block),
			    placement);
}

static int log_baseline(const struct study *study)
{
	char hex[2 * HASH_BYTES + 1];
	struct baseline_record record = { (char *)study->result, hex,
					  study_baseline(study)->placement };
	u8 hash[HASH_BYTES];
	int err;

	space_hash_function(study->space, study->space->input, hash);
	print_hex(hex, hash, sizeof(hash));
	for (size_t i = 0; i < study->baseline.count; i++)
		*vec_add(&record.placements) =
			(struct placement_cost){ study->baseline.at[i].placement,
						 study->baseline.costs[i] };
	err = recording_append(study->recorder->log, &record);
	vec_free(&record.placements);
	return err;
}

int study_place_baseline(struct study *study, const struct run *pattern)
{
	struct experiment experiment = { "placement" };
	int err = placements_rank(&study->baseline, study->sampler, NULL, PLACEMENT_SECONDS,
				  &experiment);

	if (pattern)
		placements_prefer(&study->baseline, pattern->baseline.placement);
	return study_report_failure(study, err, &experiment.failure,
				    "the baseline, at another address,", NULL)
		       ?: log_baseline(study);
}

struct words study_list_block(const struct study *study, const struct function *function,
			      size_t selected)
{
	return describe_block(
		function, study_block(study, function, study->space->selected.at[selected].index));
}

static void print_side_by_side(const struct study *study, const char *name,
			       const struct function *candidate, size_t selected)
{
	struct words left = study_list_block(study, study->space->input, selected);
	struct words right = study_list_block(study, candidate, selected);

	fprintf(stderr, "\n  %-44s %s\n", "baseline", name);
	for (size_t i = 0; i < MAX(left.count, right.count); i++)
		fprintf(stderr, "  %-44s %s\n", i < left.count ? left.at[i] : "",
			i < right.count ? right.at[i] : "");
	words_free(&left);
	words_free(&right);
}

int study_report_failure(const struct study *study, int err, struct failure *failure,
			 const char *name, const struct function *candidate)
{
	if (!is_version_failure(err))
		return err;
	notice("mismatch: %s %s", name, buffer_text(&failure->text));
	buffer_free(&failure->text);
	for (size_t i = 0; candidate && i < study->space->selected.count; i++)
		print_side_by_side(study, name, candidate, i);
	return fail(
		ECANCELED,
		"the run stops here. If pointers overlap despite --no-alias or restrict, try --memory "
		"strict; if the code is not typed, give --returns; otherwise, please report a bug");
}
