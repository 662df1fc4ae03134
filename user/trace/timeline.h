/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs marks up into spans, and finds the spans that fell into a stretch of time. */
#ifndef ORDO_TRACE_TIMELINE_H
#define ORDO_TRACE_TIMELINE_H

#include "base/buffer.h"
#include "trace/mark.h"

#define TIMELINE_MAX_DEPTH 8

/* Times are nanoseconds on the monotonic clock. */
struct span {
	u64 start, end;
	u64 nested; /* the part that belongs to spans inside it */
	enum source source;
	u32 number;
	u32 displaced; /* the thread that was running when it began */
	char name[MARK_NAME_BYTES];
};

/* All zeros is an empty one. */
struct timeline {
	VEC(struct span) spans; /* complete ones, in the order of their ends */
	struct span thread;	/* that is running; its start is 0 until a switch is seen */
	struct span open[TIMELINE_MAX_DEPTH];
	size_t depth;
};

void timeline_add(struct timeline *timeline, const struct mark *mark);
/* After marks were lost, what is open may never be closed. */
void timeline_forget_open(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

/* Visits what took the CPU from the thread that was running from `start` to `end`. */
void timeline_visit_hits(const struct timeline *timeline, u64 start, u64 end,
			 void (*visit)(const struct span *span, void *context), void *context);

static inline u64 span_own_time(const struct span *span)
{
	return span->end - span->start - MIN(span->nested, span->end - span->start);
}

/* Its bit of enum disturbance. */
u32 span_cause(const struct span *span);
/* Such as "local timer", "irq 24 nvme0q1" or "thread kworker/1:0". */
#define SPAN_LABEL_BYTES 40
void span_label(const struct span *span, char label[SPAN_LABEL_BYTES]);
const char *source_name(enum source source);

#endif
