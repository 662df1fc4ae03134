// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/perfetto.h"

/* Enough for nanoseconds in a time that is given in microseconds, after ten days of uptime. */
#define DIGITS 15

static int append(const char *bytes, size_t size, void *trace)
{
	buffer_append(trace, bytes, size);
	return 0;
}

static void add_event(struct buffer *trace, int track, json_t *event)
{
	buffer_printf(trace,
		      trace->size ? ",\n" : "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	json_object_update_new(event, json_pack("{sisi}", "pid", 1, "tid", track));
	json_dump_callback(event, append, trace, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
	json_decref(event);
}

static void add_name(struct buffer *trace, int track, const char *kind, const char *name)
{
	add_event(
		trace, track,
		json_pack("{sssss{so}}", "ph", "M", "name", kind, "args", "name", json_text(name)));
}

void perfetto_name_track(struct buffer *trace, int track, const char *name)
{
	add_name(trace, track, "thread_name", name);
}

void perfetto_begin(struct buffer *trace, int core)
{
	char *name = xasprintf("CPU %d", core);

	add_name(trace, TRACK_THREADS, "process_name", name);
	perfetto_name_track(trace, TRACK_THREADS, "threads");
	perfetto_name_track(trace, TRACK_INTERRUPTS, "interrupts");
	free(name);
}

void perfetto_add_slice(struct buffer *trace, int track, const char *name, u64 start, u64 end,
			json_t *arguments)
{
	add_event(trace, track,
		  json_pack("{sssosfsfso}", "ph", "X", "name", json_text(name), "ts",
			    (double)start / 1e3, "dur", (double)(end - start) / 1e3, "args",
			    arguments));
}

void perfetto_add_spans(struct buffer *trace, const struct timeline *timeline)
{
	char label[SPAN_LABEL_BYTES];

	vec_for_each(span, &timeline->spans) {
		span_label(span, label);
		perfetto_add_slice(trace,
				   span->source == SOURCE_THREAD ? TRACK_THREADS : TRACK_INTERRUPTS,
				   label, span->start, span->end,
				   json_pack("{sI}", "own_ns", (json_int_t)span_own_time(span)));
	}
}

void perfetto_end(struct buffer *trace)
{
	buffer_printf(trace, "\n]}\n");
}
