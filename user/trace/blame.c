// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/blame.h"

#define CULPRITS_SHOWN 5

struct inquiry {
	struct blame *blame;
	struct sample_batch *batch;
	u32 row;
	u64 start;
};

static void note_hit(const struct span *span, void *context)
{
	struct inquiry *inquiry = context;
	struct blame *blame = inquiry->blame;
	u64 number = blame->samples + inquiry->row + 1;
	char label[SPAN_LABEL_BYTES] = { 0 };
	struct culprit *culprit;
	u32 index;

	span_label(span, label);
	index = table_add(&blame->labels, label);
	if (index == blame->culprits.count)
		vec_add(&blame->culprits)->source = xstrdup(label);
	culprit = &blame->culprits.at[index];
	culprit->samples += culprit->last_sample != number;
	culprit->last_sample = number;
	culprit->seconds += (double)span_own_time(span) / 1e9;
	inquiry->batch->samples.rows.at[inquiry->row].disturbed |=
		DISTURBED_INTERRUPT | span_cause(span);
	*vec_add(&inquiry->batch->trace.hits) =
		(struct trace_hit){ inquiry->row, xstrdup(label),
				    (s64)(span->start - inquiry->start), span_own_time(span) };
}

void blame_samples(struct blame *blame, const struct tracer *tracer,
		   const struct timeline *timeline, struct sample_batch *batch)
{
	const u32 of_the_core =
		DISTURBED_CANARY | DISTURBED_UNSETTLED | DISTURBED_IMPOSSIBLE | DISTURBED_UNWATCHED;
	size_t rows = batch->samples.rows.count;

	blame->labels.key_size = SPAN_LABEL_BYTES;
	for (u32 row = 0; row < rows; row++) {
		struct sample *sample = &batch->samples.rows.at[row];
		struct inquiry inquiry = { blame, batch, row };

		for (size_t i = row; i < batch->readings->spans.count; i += rows) {
			const struct tick_span *span = &batch->readings->spans.at[i];

			inquiry.start = tracer_time_of(tracer, span->start);
			timeline_visit_hits(timeline, inquiry.start,
					    tracer_time_of(tracer, span->end), note_hit, &inquiry);
		}
		if (tracer_lost(tracer) == blame->lost)
			sample->disturbed &= ~DISTURBED_UNWATCHED;
		blame->interrupted += (sample->disturbed & DISTURBED_INTERRUPT) != 0;
		blame->unexplained += (sample->disturbed & ~of_the_core) == DISTURBED_INTERRUPT;
	}
	blame->samples += rows;
	blame->lost = tracer_lost(tracer);
}

static int by_samples(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->source, b->source);
}

void blame_sort(struct blame *blame)
{
	vec_sort(&blame->culprits, by_samples);
}

void blame_free(struct blame *blame)
{
	table_free(&blame->labels);
	vec_for_each(culprit, &blame->culprits)
		free(culprit->source);
	vec_free(&blame->culprits);
}

struct tracing {
	struct tracer *tracer;
	struct blame blame;
};

int tracing_open(int core, struct tracing **result)
{
	struct tracing tracing = { 0 };
	struct buffer why = { 0 };
	int err = tracer_open(core, &tracing.tracer, &why);

	if (err)
		notice("cannot trace: %s", buffer_text(&why));
	else
		*result = xmemdup(&tracing, sizeof(tracing));
	buffer_free(&why);
	return err;
}

static int review(void *context, struct sample_batch *batch)
{
	struct tracing *tracing = context;
	u64 lost = tracer_lost(tracing->tracer);

	blame_samples(&tracing->blame, tracing->tracer, tracer_collect(tracing->tracer), batch);
	batch->trace.is_traced = true;
	batch->trace.lost_events = tracer_lost(tracing->tracer) - lost;
	return 0;
}

struct observer tracing_observer(struct tracing *tracing)
{
	return (struct observer){ review, tracing };
}

void tracing_sum_up(struct tracing *tracing)
{
	struct buffer text = { 0 };
	struct blame *blame;

	if (!tracing || !tracing->blame.samples)
		return;
	blame = &tracing->blame;
	blame_sort(blame);
	for (size_t i = 0; i < MIN(blame->culprits.count, CULPRITS_SHOWN); i++)
		buffer_printf(&text, "\n  %8" PRIu64 "  %s, for %.0f us in all",
			      blame->culprits.at[i].samples, blame->culprits.at[i].source,
			      1e6 * blame->culprits.at[i].seconds);
	if (blame->unexplained)
		buffer_printf(&text, "\n  %8" PRIu64 "  nothing that was traced",
			      blame->unexplained);
	notice("%" PRIu64 " of %" PRIu64 " traced samples were interrupted, and %" PRIu64
	       " events were lost%s",
	       blame->interrupted, blame->samples, tracer_lost(tracing->tracer),
	       buffer_text(&text));
	buffer_free(&text);
}

void tracing_close(struct tracing *tracing)
{
	if (!tracing)
		return;
	tracer_close(tracing->tracer);
	blame_free(&tracing->blame);
	free(tracing);
}
