// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/blame.h"

#define CULPRITS_SHOWN 5

struct inquiry {
	struct blame *blame;
	struct sample *sample;
	u32 row;
	u64 start;
	json_t *hits;
};

static void note_hit(const struct span *span, void *context)
{
	struct inquiry *inquiry = context;
	struct blame *blame = inquiry->blame;
	u64 number = blame->samples + inquiry->row + 1;
	struct culprit fresh = { 0 }, *culprit;
	u32 index;

	span_label(span, fresh.label);
	index = table_add(&blame->labels, fresh.label);
	if (index == blame->culprits.count)
		vec_push(&blame->culprits, fresh);
	culprit = &blame->culprits.at[index];
	culprit->samples += culprit->last_sample != number;
	culprit->last_sample = number;
	culprit->nanoseconds += span_own_time(span);
	inquiry->sample->disturbed |= DISTURBED_INTERRUPT | span_cause(span);
	if (inquiry->hits)
		json_array_append_new(inquiry->hits,
				      json_pack("{sisssIsI}", "row", inquiry->row, "source",
						culprit->label, "after_ns",
						(json_int_t)(span->start - inquiry->start), "ns",
						(json_int_t)span_own_time(span)));
}

void blame_samples(struct blame *blame, const struct tracer *tracer,
		   const struct timeline *timeline, struct harness *harness, json_t *hits)
{
	size_t rows = harness->samples.rows.count;

	blame->labels.key_size = SPAN_LABEL_BYTES;
	for (u32 row = 0; row < rows; row++) {
		struct inquiry inquiry = { blame, &harness->samples.rows.at[row], row,
					   .hits = hits };

		for (size_t i = row; i < harness->windows.count; i += rows) {
			const struct window *window = &harness->windows.at[i];

			inquiry.start = tracer_time_of(tracer, window->start);
			timeline_visit_hits(timeline, inquiry.start,
					    tracer_time_of(tracer, window->end), note_hit,
					    &inquiry);
		}
		blame->interrupted += (inquiry.sample->disturbed & DISTURBED_INTERRUPT) != 0;
		blame->unexplained +=
			(inquiry.sample->disturbed & ~DISTURBED_CANARY) == DISTURBED_INTERRUPT;
	}
	blame->samples += rows;
}

static int by_samples(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->label, b->label);
}

json_t *blame_to_json(const struct blame *blame)
{
	VEC(struct culprit) sorted;
	json_t *list = json_array();

	vec_copy(&sorted, &blame->culprits);
	vec_sort(&sorted, by_samples);
	vec_for_each(culprit, &sorted)
		json_array_append_new(list,
				      json_pack("{sssIsf}", "source", culprit->label, "samples",
						(json_int_t)culprit->samples, "seconds",
						(double)culprit->nanoseconds / 1e9));
	vec_free(&sorted);
	return list;
}

void blame_free(struct blame *blame)
{
	table_free(&blame->labels);
	vec_free(&blame->culprits);
}

struct observer {
	struct tracer *tracer;
	struct blame blame;
};

static int open_observer(const struct harness *harness, void **result)
{
	struct observer observer = { 0 };
	struct buffer why = { 0 };
	int err = tracer_open(harness->options.backend_options.core, &observer.tracer, &why);

	if (err)
		notice("cannot trace: %s", buffer_text(&why));
	else
		*result = xmemdup(&observer, sizeof(observer));
	buffer_free(&why);
	return err;
}

static void review(void *context, struct harness *harness)
{
	struct observer *observer = context;
	u64 lost = tracer_lost(observer->tracer);
	json_t *hits = json_array();

	blame_samples(&observer->blame, observer->tracer, tracer_collect(observer->tracer), harness,
		      hits);
	json_decref(harness->notes);
	harness->notes = json_pack("{sosI}", "hits", hits, "lost_events",
				   (json_int_t)(tracer_lost(observer->tracer) - lost));
}

static void sum_up(const struct observer *observer)
{
	const struct blame *blame = &observer->blame;
	json_t *culprits = blame_to_json(blame);
	struct buffer text = { 0 };

	for (size_t i = 0; i < MIN(json_array_size(culprits), CULPRITS_SHOWN); i++) {
		const json_t *culprit = json_array_get(culprits, i);

		buffer_printf(&text, "\n  %8" PRId64 "  %s, for %.0f us in all",
			      json_get_integer(culprit, "samples"),
			      json_get_text(culprit, "source"),
			      1e6 * json_get_figure(culprit, "seconds"));
	}
	if (blame->unexplained)
		buffer_printf(&text, "\n  %8" PRIu64 "  nothing that was traced",
			      blame->unexplained);
	notice("%" PRIu64 " of %" PRIu64 " traced samples were interrupted, and %" PRIu64
	       " events were lost%s",
	       blame->interrupted, blame->samples, tracer_lost(observer->tracer),
	       buffer_text(&text));
	buffer_free(&text);
	json_decref(culprits);
}

static void close_observer(void *context, const struct harness *harness)
{
	struct observer *observer = context;

	if (!harness->options.calibration && observer->blame.samples)
		sum_up(observer);
	tracer_close(observer->tracer);
	blame_free(&observer->blame);
	free(observer);
}

const struct observer_ops blame_observer = { open_observer, review, close_observer };
