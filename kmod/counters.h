/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The performance counters of one run. They are reserved through perf, so that they share the PMU
 * with profilers and the NMI watchdog, and the payload reads them itself with rdpmc.
 */
#ifndef ORDO_COUNTERS_H
#define ORDO_COUNTERS_H

#include "space.h"

struct ordo_counters {
	struct perf_event *events[ORDO_MAX_COUNTERS];
	unsigned int held;
};

/*
 * Reserves the run's events on its core, unless they are held already. Fails with -ENODATA, with
 * perf's errno in @why. This and releasing may sleep, and may take the CPU hotplug lock.
 */
int ordo_counters_reserve(struct ordo_counters *counters, const struct ordo_run *run,
			  struct ordo_why *why);
void ordo_counters_release(struct ordo_counters *counters);

/*
 * Tells the payload where its events are now, or returns false if one has no counter. Perf moves
 * them only in an interrupt, so call it on the run's core with interrupts off.
 */
bool ordo_counters_publish(const struct ordo_counters *counters, struct ordo_space *space);
/* Writes the differences that the payload has left in its table, as an array. */
void ordo_counters_put(const struct ordo_counters *counters, const struct ordo_space *space,
		       struct ordo_writer *reply);

#endif
