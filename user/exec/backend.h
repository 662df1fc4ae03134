/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A backend runs jobs in an image and knows nothing of schedules. One job is: apply its patches,
 * put the data segments back to their snapshot, call the stub, and collect the stub's output.
 */
#ifndef ORDO_EXEC_BACKEND_H
#define ORDO_EXEC_BACKEND_H

#include "base/buffer.h"
#include "pmu/events.h"
#include "exec/image.h"

/* Bytes for a code, constant or scratch segment. They stay there for later jobs. */
struct patch {
	u64 address;
	u32 size;
	u32 offset; /* into the batch's `patch_bytes` */
};

struct job {
	u32 first_patch, patch_count;
	bool wants_digest;

	/* Filled by the backend. */
	u64 digest;  /* of the data pages that differ from the snapshot; 0 if none does */
	u32 retakes; /* attempts that an interrupt spoiled and the backend repeated */
};

struct batch {
	VEC(struct job) jobs;
	VEC(struct patch) patches;
	struct buffer patch_bytes;
	struct buffer outputs; /* the backend appends the image's `output_size` bytes per job */

	/* What is counted around the timed calls, all at once; at most STUB_COUNTERS. */
	const struct event *events;
	size_t event_count;
	VEC(u64) counts; /* the backend appends `event_count` per job */
	int refusal;	 /* the errno that the events were refused with */
};

enum fault_class {
	FAULT_EXCEPTION,
	FAULT_TIMEOUT,
	FAULT_EXIT, /* the code ended its process; `address` holds the status */
};

struct fault {
	enum fault_class class;
	char kind[64]; /* in words, such as "page fault on write" */
	size_t job;
	u64 instruction; /* its address; 0 if unknown */
	u64 address;	 /* that a page fault touched */
	bool has_address;
	double limit; /* the seconds that a timeout exceeded */
};

enum interrupt_mode {
	INTERRUPTS_DEFAULT, /* masked, or abort where one CPU is online */
	INTERRUPTS_MASKED,
	INTERRUPTS_ABORT,
};

struct backend_options {
	int core;
	enum interrupt_mode interrupts;
	double timeout; /* seconds per job; a backend may have a lower bound of its own */
};

struct backend;

struct backend_ops {
	const char *name;
	/*
	 * The image outlives the backend. On failure nothing is reported: the cause and the
	 * remedy go to `why`, since the caller may have another backend to try.
	 */
	int (*open)(const struct image *image, const struct backend_options *options,
		    struct backend **backend, struct buffer *why);
	/*
	 * Runs a batch of any size in order. -EFAULT means that a job faulted or timed out: it is
	 * described in `fault` and not reported. Nor is -ENODATA, which means that the events
	 * cannot be counted, for the batch's `refusal`. Any other error is reported.
	 */
	int (*run)(struct backend *backend, struct batch *batch, struct fault *fault);
	void (*close)(struct backend *backend);
};

/* The first member of each backend's own state. */
struct backend {
	const struct backend_ops *ops;
};

extern const struct backend_ops backend_kmod, backend_perf, backend_tsc;

#endif
