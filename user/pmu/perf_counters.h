/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters of the calling process, from perf_event_open, entered in the stub's table. */
#ifndef ORDO_PMU_PERF_COUNTERS_H
#define ORDO_PMU_PERF_COUNTERS_H

#include "pmu/events.h"
#include "target/stub.h"

/*
 * Replaces the table's counters. Each is pinned, so none is ever multiplexed. Returns a negative
 * errno without reporting it, which is -ENOSPC if they do not all get a counter.
 */
int perf_counters_open(struct stub_counters *table, const struct event *events, size_t count);
void perf_counters_close(struct stub_counters *table);

#endif
