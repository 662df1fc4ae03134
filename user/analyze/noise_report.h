/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo noise` finds. Free it with its schema. */
#ifndef ORDO_ANALYZE_NOISE_REPORT_H
#define ORDO_ANALYZE_NOISE_REPORT_H

#include "analyze/noise.h"
#include "base/schema.h"
#include "trace/blame.h"
#include "trace/census.h"

/* Per call, over the samples of all schedules. */
struct event_range {
	char *name;
	double least, median, most;
};

/* Kendall's tau against each backend that ran; against itself, between the run's halves. */
struct agreement {
	bool has_kmod, has_perf, has_tsc;
	double kmod, perf, tsc;
};

struct backend_noise {
	const char *name;
	bool available;
	u64 samples, interrupted;
	char *why; /* it is not available, or NULL */

	const char *unit;
	u64 calls, slow, retaken, unwatched;
	struct noise noise;
	VEC(struct event_range) events;
	struct agreement agreement;

	bool is_traced;
	VEC(struct culprit) causes;
	u64 unexplained;
};

struct source_count {
	const char *source;
	u64 traced;
	double seconds;
	double counted; /* by Linux, or NaN */
};

struct trace_report {
	bool available;
	char *why; /* it is not, or NULL */
	u64 lost;
	VEC(struct source_count) sources;
};

struct noise_report {
	char *function;
	u32 core, schedules, rounds;
	VEC(struct backend_noise) backends;
	struct trace_report trace;
};

const struct schema *noise_report_schema(void);

void agreement_set(struct agreement *agreement, const char *backend, double tau);
double agreement_with(const struct agreement *agreement, const char *backend);

#endif
