// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/scales.h"

#define MOST_KEPT 4096

/* Every 2^thinning-th of a part's baseline samples, so that they span the run in bounded memory. */
struct part {
	VEC(struct sample) kept;
	u64 seen;
	u32 thinning;
};

struct baselines {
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

static int collect_baselines(const struct record *record, void *context)
{
	u32 part = recording_part(record);
	struct baselines *baselines = context;
	int err;

	if (!recording_has_phase(record, PHASE_EXPLORE) || part >= MOST_PARTS)
		return 0;
	err = recording_read_samples(record, recording_count_events(record), &baselines->batch);
	while (baselines->parts.count <= part)
		vec_add(&baselines->parts);
	vec_for_each(sample, &baselines->batch.rows)
		if (sample->subject == SUBJECT_BASELINE)
			keep(&baselines->parts.at[part], sample);
	return err;
}

static int append_scales(const struct baselines *baselines, struct log *log)
{
	struct scales_record scales = { 0 };
	double sum = 0, known = 0;
	int err;

	vec_for_each(part, &baselines->parts) {
		double cost = estimate_from(part->kept.at, part->kept.count).cost;

		vec_push(&scales.baselines, cost);
		sum += cost > 0 ? cost : 0;
		known += cost > 0;
	}
	vec_for_each(cost, &scales.baselines)
		vec_push(&scales.factors, *cost > 0 ? sum / known / *cost : 1);
	err = recording_append(log, &scales);
	schema_free(scales_record_schema(), &scales);
	return err;
}

int scales_record(const char *folder, struct log *log)
{
	struct baselines baselines = { 0 };
	int err = log_read(folder, true, collect_baselines, &baselines);

	if (!err && baselines.parts.count > 1)
		err = append_scales(&baselines, log);
	vec_for_each(part, &baselines.parts)
		vec_free(&part->kept);
	vec_free(&baselines.parts);
	samples_free(&baselines.batch);
	return err;
}

void scales_apply(const struct scales_record *scales, const struct record *record,
		  struct samples *samples)
{
	u32 part = recording_part(record);
	double factor = part < scales->factors.count ? scales->factors.at[part] : 0;

	if (!(factor > 0))
		return;
	vec_for_each(sample, &samples->rows) {
		sample->cost = (float)(sample->cost * factor);
		sample->ticks = scale_total(sample->ticks, factor);
	}
}
