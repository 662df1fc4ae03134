// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/study.h"

#include <stdio.h>

#include "base/process.h"
#include "emit/splice.h"
#include "run/describe.h"
#include "verify/check.h"

#define PLACEMENT_SECONDS 0.03

double study_samples_until(const struct study *study, double deadline)
{
	return stop_requested()
		       ? 0
		       : (deadline - seconds_now()) / sampler_sample_seconds(study->sampler);
}

struct version study_version(const struct study *study, struct function *function, u32 placement)
{
	return version_make(function, study->space->hot_block, placement);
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

int study_rank_placements(struct study *study)
{
	struct experiment experiment = { "placement" };
	int err = placements_rank(&study->baseline, study->sampler, NULL, PLACEMENT_SECONDS,
				  &experiment);

	return study_report_failure(study, err, &experiment.failure,
				    "the baseline, at another address,", NULL);
}

int study_place_baseline(struct study *study, const struct run *pattern)
{
	int err = study_rank_placements(study);

	if (pattern)
		placements_prefer(&study->baseline, pattern->baseline.placement);
	return err ?: log_baseline(study);
}

/* The prologue may have joined its first block. */
static struct words list_rebuilt_block(const struct study *study, const struct version *version,
				       u32 index)
{
	struct object *object =
		splice_function(study->space->input, &version->code, version_lead(version));
	struct words listing = { 0 };
	struct reread reread;

	if (!reread_object(study->space->input, object, &reread)) {
		u32 block = reread.function->blocks.count - 1;

		while (reread.function->blocks.at[block].origin >
		       version->code.blocks.at[index].offset)
			block--;
		listing = describe_block(reread.function, block);
	}
	reread_free(&reread);
	object_free(object);
	return listing;
}

struct words study_list_block(const struct study *study, const struct version *version,
			      size_t selected)
{
	u32 index = study->space->selected.at[selected].index;

	return version->recipe.size || (version->function == study->space->input)
		       ? list_rebuilt_block(study, version, index)
		       : describe_block(version->function, index);
}

static void print_side_by_side(const struct study *study, const char *name,
			       const struct version *candidate, size_t selected)
{
	struct words left = study_list_block(study, study_baseline(study), selected);
	struct words right = study_list_block(study, candidate, selected);

	fprintf(stderr, "\n  %-44s %s\n", "baseline", name);
	for (size_t i = 0; i < MAX(left.count, right.count); i++)
		fprintf(stderr, "  %-44s %s\n", i < left.count ? left.at[i] : "",
			i < right.count ? right.at[i] : "");
	words_free(&left);
	words_free(&right);
}

int study_report_failure(const struct study *study, int err, struct failure *failure,
			 const char *name, const struct version *candidate)
{
	if (!is_version_failure(err))
		return err;
	notice("mismatch: %s %s", name, buffer_text(&failure->text));
	buffer_free(&failure->text);
	if (candidate && candidate->function->object != study->space->input->object)
		candidate = NULL;
	for (size_t i = 0; candidate && i < study->space->selected.count; i++)
		print_side_by_side(study, name, candidate, i);
	return fail(
		ECANCELED,
		"the run stops here. If pointers overlap despite --no-alias or restrict, try --memory "
		"strict; if the code is not typed, give --returns; otherwise, please report a bug");
}
