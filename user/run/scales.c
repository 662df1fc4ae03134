// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/scales.h"

#include "run/recording.h"

#define MOST_KEPT 4096

/* Every 2^thinning-th of a part's baseline samples, so that they span the run in bounded memory. */
struct part {
	VEC(struct sample) kept;
	u64 seen;
	u32 thinning;
};

struct survey {
	VEC(struct part) parts;
	struct samples batch;
};

static void keep(struct part *part, const struct sample *sample)
{
	if (part->seen++ % BIT(part->thinning))
		return;
	vec_push(&part->kept, *sample);
	if (part->kept.count < MOST_KEPT)
		return;
	part->thinning++;
	part->kept.count /= 2;
	for (size_t i = 0; i < part->kept.count; i++)
		part->kept.at[i] = part->kept.at[2 * i];
}

static int survey_record(const struct record *record, void *context)
{
	u64 part = json_get_integer(record->members, "part");
	struct survey *survey = context;
	int err;

	if (!recording_has_phase(record, PHASE_EXPLORE) || part >= MOST_PARTS)
		return 0;
	err = recording_read_samples(record, recording_count_events(record), &survey->batch);
	while (survey->parts.count <= part)
		vec_add(&survey->parts);
	vec_for_each(sample, &survey->batch.rows)
		if (sample->subject == SUBJECT_BASELINE)
			keep(&survey->parts.at[part], sample);
	return err;
}

static json_t *describe_scales(const struct survey *survey)
{
	json_t *baselines = json_array(), *factors = json_array();
	double sum = 0, known = 0;

	vec_for_each(part, &survey->parts) {
		double cost = estimate_from(part->kept.at, part->kept.count).cost;

		json_array_append_new(baselines, json_figure(cost));
		sum += cost > 0 ? cost : 0;
		known += cost > 0;
	}
	for (size_t i = 0; i < survey->parts.count; i++) {
		double cost = json_number_value(json_array_get(baselines, i));

		json_array_append_new(factors, json_figure(cost > 0 ? sum / known / cost : 1));
	}
	return json_pack("{soso}", "baselines", baselines, "factors", factors);
}

int scales_record(const char *folder, struct log *log)
{
	struct survey survey = { 0 };
	int err = log_read(folder, true, survey_record, &survey);

	if (!err && survey.parts.count > 1)
		err = recording_add(log, "scales", describe_scales(&survey));
	vec_for_each(part, &survey.parts)
		vec_free(&part->kept);
	vec_free(&survey.parts);
	samples_free(&survey.batch);
	return err;
}

void scales_apply(const struct run *run, const struct record *record, struct samples *samples)
{
	const json_t *factors = json_object_get(run_record(run, "scales"), "factors");
	double factor = json_number_value(
		json_array_get(factors, json_get_integer(record->members, "part")));

	if (factor <= 0)
		return;
	vec_for_each(sample, &samples->rows) {
		sample->cost = (float)(sample->cost * factor);
		sample->ticks = scale_total(sample->ticks, factor);
	}
}
