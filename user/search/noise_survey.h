/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures the same schedules under every backend, in turns, to compare the backends. */
#ifndef ORDO_SEARCH_NOISE_SURVEY_H
#define ORDO_SEARCH_NOISE_SURVEY_H

#include "sched/selection.h"
#include "search/study.h"

/* Samples are held in memory. */
#define NOISE_MAX_SCHEDULES 1000
#define NOISE_MAX_SAMPLES 1000000

struct noise_options {
	u32 samples; /* of each schedule under each backend; 0 chooses */
	enum {
		TRACE_IF_ALLOWED,
		TRACE_ALWAYS,
		TRACE_NEVER
	} tracing;
	struct buffer *perfetto; /* gets the trace; can be NULL, and otherwise needs TRACE_ALWAYS */
};

/* Uses only what the study borrows, and writes no log. Ctrl-C ends it early, with a result. */
int noise_survey(struct study *study, const struct selection *selection,
		 const struct noise_options *options, json_t **result);

#endif
