/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo noise`: the same schedules under every backend, in turns. */
#ifndef ORDO_DRIVER_NOISE_H
#define ORDO_DRIVER_NOISE_H

#include "analyze/noise_report.h"
#include "driver/session.h"
#include "sched/selection.h"

/* Samples are held in memory. */
#define NOISE_MAX_SCHEDULES 1000
#define NOISE_MAX_SAMPLES 1000000

struct noise_options {
	struct selection_options selection;
	u32 samples; /* of each schedule under each backend; 0 chooses */
	enum {
		TRACE_IF_ALLOWED,
		TRACE_ALWAYS,
		TRACE_NEVER
	} tracing;
	struct buffer *perfetto; /* gets the trace; can be NULL, and otherwise needs TRACE_ALWAYS */
};

/* It writes no log. Ctrl-C ends it early, with a result. */
int noise_job(const struct session_options *session_options, const struct noise_options *options,
	      struct noise_report *report);

#endif
