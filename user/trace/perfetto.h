/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace in Chrome's JSON format, which Perfetto opens. */
#ifndef ORDO_TRACE_PERFETTO_H
#define ORDO_TRACE_PERFETTO_H

#include "base/json.h"
#include "trace/timeline.h"

/* Further tracks are the caller's. */
enum {
	TRACK_THREADS = 1,
	TRACK_INTERRUPTS,
	TRACK_FIRST_FREE
};

/* These append to a trace that begins as an empty buffer. */
void perfetto_begin(struct buffer *trace, int core);
void perfetto_name_track(struct buffer *trace, int track, const char *name);
/* Times are in nanoseconds. Takes over `arguments`. */
void perfetto_add_slice(struct buffer *trace, int track, const char *name, u64 start, u64 end,
			json_t *arguments);
void perfetto_add_spans(struct buffer *trace, const struct timeline *timeline);
void perfetto_end(struct buffer *trace);

#endif
