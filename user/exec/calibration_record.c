// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/calibration_record.h"

#include <x86intrin.h>

static const struct {
	const char *name;
	size_t offset;
} figures[] = {
#define FIGURE(name)                                      \
	{                                                 \
#name, offsetof(struct calibration, name) \
	}
	FIGURE(ticks_per_second), FIGURE(ticks_per_cycle), FIGURE(overhead),  FIGURE(canary_floor),
	FIGURE(sample_seconds),	  FIGURE(cycle_overhead),  FIGURE(metronome),
};

json_t *calibration_to_json(const struct harness *harness)
{
	const struct calibration *calibration = &harness->calibration;
	json_t *record = json_pack("{sssssIsI}", "backend", harness->backend->ops->name, "unit",
				   harness_unit(harness), "calls", (json_int_t)calibration->calls,
				   "warmup", (json_int_t)calibration->warmup);

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_object_set_new(record, figures[i].name,
				    json_figure(*(const double *)((const u8 *)calibration +
								  figures[i].offset)));
	if (harness->counting.list.columns.count) {
		json_t *events = json_array();

		vec_for_each(column, &harness->counting.list.columns)
			json_array_append_new(events, json_text(*column));
		json_object_set_new(record, "events", events);
		json_object_set_new(record, "passes",
				    json_integer((json_int_t)harness->counting.passes.count));
	}
	if (calibration->has_neighbour)
		json_object_set_new(record, "neighbour", json_true());
	return record;
}

struct calibration calibration_from_json(const json_t *record, double seconds)
{
	struct calibration calibration = { json_get_integer(record, "calls"),
					   json_get_integer(record, "warmup") };

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		*(double *)((u8 *)&calibration + figures[i].offset) =
			json_get_figure(record, figures[i].name);
	calibration.counts_cycles = equals(json_get_text(record, "unit"), "cycles");
	calibration.has_neighbour = json_is_true(json_object_get(record, "neighbour"));
	calibration.epoch = __rdtsc() - (u64)(seconds * calibration.ticks_per_second);
	return calibration;
}
