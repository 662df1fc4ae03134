/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a client's bytes into checked structures, which borrow from those bytes. */
#ifndef ORDO_REQUEST_H
#define ORDO_REQUEST_H

#include "codec.h"
#include "protocol.h"

#define ORDO_PAGE 4096

/* The words that go to the client with an error. */
struct ordo_why {
	char text[160];
	int perf_errno; /* with -ENODATA */
};

/* Fills @why and evaluates to the negative errno to return. */
#define ordo_refuse(why, code, ...) \
	(snprintf((why)->text, sizeof((why)->text), __VA_ARGS__), -(code))

enum ordo_op {
	ORDO_HELLO,
	ORDO_LOAD,
	ORDO_WRITE,
	ORDO_RUN
};
enum ordo_access {
	ORDO_CODE,
	ORDO_CONSTANT,
	ORDO_DATA,
	ORDO_SCRATCH
};
enum ordo_interrupts {
	ORDO_AUTO,
	ORDO_MASKED,
	ORDO_ABORT
};

extern const char *const ordo_interrupt_names[];

struct ordo_extent {
	u64 address, size;
	enum ordo_access access;
};

/*
 * The segments are whole pages, disjoint and within the limits. The entry lies in code; the output,
 * the counter table and the word below the stack's top each lie in one scratch segment.
 */
struct ordo_layout {
	struct ordo_extent segments[ORDO_MAX_SEGMENTS];
	unsigned int segment_count;
	u64 entry, stack_top, thread_pointer;
	u64 output;
	u32 output_size;
	u64 counter_table; /* 0 if there is none */
};

struct ordo_patch {
	u64 address;
	const u8 *bytes;
	u32 size;
};

struct ordo_job {
	struct ordo_span patches;
	bool wants_digest;
};

/* As in struct perf_event_attr. */
struct ordo_event {
	u32 type;
	u64 config, config1;
};

struct ordo_run {
	unsigned int core;
	enum ordo_interrupts interrupts;
	u32 timeout_us;
	struct ordo_span jobs;
	struct ordo_event events[ORDO_MAX_COUNTERS];
	unsigned int event_count;
};

struct ordo_request {
	enum ordo_op op;
	union {
		struct ordo_layout load;
		struct ordo_patch write;
		struct ordo_run run;
	};
};

/*
 * Checks all of a request, down to each patch, against the @loaded image, which may be NULL.
 * Whatever passes is safe to carry out.
 */
int ordo_parse_request(struct ordo_span input, const struct ordo_layout *loaded,
		       struct ordo_request *request, struct ordo_why *why);

/* These take the next item off a list that has passed, and return false at its end. */
bool ordo_next_job(struct ordo_span *jobs, struct ordo_job *job);
bool ordo_next_patch(struct ordo_span *patches, struct ordo_patch *patch);

/* Returns the segment that holds all of the range, or NULL. */
const struct ordo_extent *ordo_find_segment(const struct ordo_layout *layout, u64 address,
					    u64 size);

#endif
