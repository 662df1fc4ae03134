/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measurements, as they are taken, stored and read again. */
#ifndef ORDO_TIMING_SAMPLE_H
#define ORDO_TIMING_SAMPLE_H

#include "timing/estimate.h"

enum disturbance {
	DISTURBED_INTERRUPT = 1, /* the kernel took the CPU during the sample */
	DISTURBED_CANARY = 2,	 /* the core was slow just before or after it */
	/* What tracing saw inside it. Each comes with DISTURBED_INTERRUPT. */
	DISTURBED_DEVICE = 4,
	DISTURBED_TIMER = 8,
	DISTURBED_IPI = 16,
	DISTURBED_SOFTIRQ = 32,
	DISTURBED_NMI = 64,
	DISTURBED_SWITCH = 128,
	DISTURBED_PAGE_FAULT = 256,
	DISTURBED_UNSETTLED = 512,   /* with DISTURBED_CANARY: it was slow on one side only */
	DISTURBED_IMPOSSIBLE = 1024, /* no code is that fast, so a clock has failed */
	DISTURBED_UNWATCHED = 2048,  /* nothing could have told whether it was interrupted */
};

/* Samples of different states are never averaged, unless there is nothing better. */
enum core_state {
	CORE_QUIET,
	CORE_SHARED, /* with a sibling thread, on both sides of the sample */
	CORE_ANY,
	CORE_STATES,
};

/* What a sample is of: an enumerated schedule, by its number in the run, or one of these. */
#define SUBJECT_BASELINE UINT32_MAX

struct sample {
	u32 subject;
	u32 disturbed; /* a mask of the causes */
	float cost;    /* per call, in the run's unit */
	float time;    /* seconds since the run began */
	u64 ticks;     /* of the time-stamp counter, over all its calls */
};

struct samples {
	VEC(struct sample) rows;
	size_t event_count;
	VEC(u64) counts; /* `event_count` for each row, over all its calls */
};

static inline const u64 *samples_counts(const struct samples *samples, size_t row)
{
	return samples->event_count ? samples->counts.at + row * samples->event_count : NULL;
}

/* One event's mean over the undisturbed rows, or over all if there is none. */
double samples_mean_count(const struct samples *samples, size_t event);
/* Appends one row of `from`, with its counts. */
void samples_append(struct samples *to, const struct samples *from, size_t row);
void samples_clear(struct samples *samples);
void samples_free(struct samples *samples);

/* Of the undisturbed samples; failing those, of the merely unwatched, or of all possible ones. */
struct estimate estimate_from(const struct sample *samples, size_t count);

#endif
