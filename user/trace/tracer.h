/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads the BPF program for one CPU, and reads what it has seen. */
#ifndef ORDO_TRACE_TRACER_H
#define ORDO_TRACE_TRACER_H

#include "trace/timeline.h"

struct tracer;

/* On failure nothing is reported: the cause and the remedy go to `why`. */
int tracer_open(int core, struct tracer **result, struct buffer *why);
void tracer_close(struct tracer *tracer);

/* Gives the spans that have ended since the last call. They last until the next. */
const struct timeline *tracer_collect(struct tracer *tracer);
/* Marks that found the buffer full, so far. */
u64 tracer_lost(const struct tracer *tracer);
/* The spans' time for a reading of the time-stamp counter from between the last two collections. */
u64 tracer_time_of(const struct tracer *tracer, u64 ticks);

#endif
