// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/timeline.h"

#include <stdio.h>

#include "timing/sample.h"

static const struct {
	const char *name;
	enum disturbance cause;
} sources[SOURCE_COUNT] = {
	[SOURCE_DEVICE] = { "irq", DISTURBED_DEVICE },
	[SOURCE_TIMER] = { "local timer", DISTURBED_TIMER },
	[SOURCE_RESCHEDULE] = { "reschedule IPI", DISTURBED_IPI },
	[SOURCE_CALL] = { "function call IPI", DISTURBED_IPI },
	[SOURCE_IRQ_WORK] = { "irq work", DISTURBED_IPI },
	[SOURCE_APIC] = { "APIC vector", DISTURBED_DEVICE },
	[SOURCE_SOFTIRQ] = { "softirq", DISTURBED_SOFTIRQ },
	[SOURCE_NMI] = { "NMI", DISTURBED_NMI },
	[SOURCE_THREAD] = { "thread", DISTURBED_SWITCH },
	[SOURCE_PAGE_FAULT] = { "page fault", DISTURBED_PAGE_FAULT },
};

static const char *const softirq_names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

static struct span begin_span(const struct timeline *timeline, const struct mark *mark)
{
	struct span span = { mark->time, .source = mark->source, .number = mark->number,
			     .displaced = mark->kind == MARK_SWITCH ? mark->detail
								    : timeline->thread.number };

	memcpy(span.name, mark->name, sizeof(span.name) - 1);
	return span;
}

static void end_span(struct timeline *timeline, struct span span, u64 time)
{
	struct span *outer =
		timeline->depth ? &timeline->open[timeline->depth - 1] : &timeline->thread;

	span.end = MAX(time, span.start);
	outer->nested += span.end - span.start;
	vec_push(&timeline->spans, span);
}

/* An exit without its entry comes from before the tracing began. */
static void leave(struct timeline *timeline, const struct mark *mark)
{
	for (size_t depth = timeline->depth; depth--;) {
		if (timeline->open[depth].source == mark->source &&
		    timeline->open[depth].number == mark->number) {
			timeline->depth = depth;
			end_span(timeline, timeline->open[depth], mark->time);
			return;
		}
	}
}

void timeline_add(struct timeline *timeline, const struct mark *mark)
{
	struct span span = begin_span(timeline, mark);

	switch (mark->kind) {
	case MARK_ENTRY:
		if (timeline->depth < TIMELINE_MAX_DEPTH)
			timeline->open[timeline->depth++] = span;
		break;
	case MARK_EXIT:
		leave(timeline, mark);
		break;
	case MARK_WHOLE:
		span.start -= mark->detail;
		end_span(timeline, span, mark->time);
		break;
	default:
		/* On a real-time kernel a softirq can be preempted, and is its thread's time. */
		timeline->depth = 0;
		if (timeline->thread.start)
			end_span(timeline, timeline->thread, mark->time);
		timeline->thread = span;
	}
}

void timeline_forget_open(struct timeline *timeline)
{
	timeline->depth = 0;
	timeline->thread.start = 0;
}

void timeline_free(struct timeline *timeline)
{
	vec_free(&timeline->spans);
}

static size_t first_ending_after(const struct timeline *timeline, u64 time)
{
	size_t low = 0, high = timeline->spans.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (timeline->spans.at[middle].end < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The thread ran at both ends, so whatever took the CPU from it lies wholly between them. */
void timeline_visit_hits(const struct timeline *timeline, u64 start, u64 end,
			 void (*visit)(const struct span *span, void *context), void *context)
{
	size_t first = first_ending_after(timeline, start),
	       last = first_ending_after(timeline, end + 1);
	const struct span *spans = timeline->spans.at, *intruder = NULL;

	for (size_t i = first; i < last && !intruder; i++)
		if (spans[i].source == SOURCE_THREAD && spans[i].start >= start)
			intruder = &spans[i];
	for (size_t i = first; i < last; i++) {
		bool is_own = spans[i].source == SOURCE_THREAD && intruder &&
			      spans[i].number == intruder->displaced;
		bool is_intruders = spans[i].source == SOURCE_PAGE_FAULT && intruder &&
				    spans[i].start >= intruder->start &&
				    spans[i].displaced != intruder->displaced;

		if (spans[i].start >= start && !is_own && !is_intruders)
			visit(&spans[i], context);
	}
}

u32 span_cause(const struct span *span)
{
	return sources[span->source].cause;
}

const char *source_name(enum source source)
{
	return sources[source].name;
}

void span_label(const struct span *span, char label[SPAN_LABEL_BYTES])
{
	const char *source = source_name(span->source);

	memset(label, 0, SPAN_LABEL_BYTES);
	if (span->source == SOURCE_DEVICE)
		snprintf(label, SPAN_LABEL_BYTES, "%s %u %s", source, span->number, span->name);
	else if (span->source == SOURCE_THREAD)
		snprintf(label, SPAN_LABEL_BYTES, "%s %s", source, span->name);
	else if (span->source == SOURCE_SOFTIRQ && span->number < ARRAY_SIZE(softirq_names))
		snprintf(label, SPAN_LABEL_BYTES, "%s %s", source, softirq_names[span->number]);
	else if (span->source == SOURCE_APIC)
		snprintf(label, SPAN_LABEL_BYTES, "%s %#x", source, span->number);
	else
		snprintf(label, SPAN_LABEL_BYTES, "%s", source);
	/* A thread can give itself any name, and this one goes to terminals. */
	for (char *letter = label; *letter; letter++)
		if (*letter < ' ' || *letter > '~')
			*letter = '?';
}
