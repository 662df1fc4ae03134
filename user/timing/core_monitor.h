/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What state the core was in for each sample. The metronome, a chain of dependent instructions,
 * slows only with the frequency. The canary fills the core's width, so it slows with the frequency
 * and when a sibling thread runs. Only their ratio tells a shared core.
 */
#ifndef ORDO_TIMING_CORE_MONITOR_H
#define ORDO_TIMING_CORE_MONITOR_H

#include "exec/instrument.h"
#include "timing/sample.h"

#define METRONOME_HISTORY 12
#define CANARY_HISTORY 32

struct core_monitor {
	const struct calibration *calibration;
	double canary_floor;

	/* The latest readings, oldest first, so that a batch of one is judged by more than itself.
	 */
	double metronomes[METRONOME_HISTORY];
	size_t metronome_count;
	double canaries[CANARY_HISTORY];
	size_t canary_count;

	u64 samples, uninterrupted, quiet;
	double recently_quiet; /* the share of the last few hundred samples */
};

struct core_monitor core_monitor_make(const struct calibration *calibration);
/* Fills in the cost and the disturbances of a sample for each reading. They are in time order. */
void core_monitor_judge(struct core_monitor *monitor, const struct reading *readings, size_t count,
			struct usual_cost *usual, struct sample *samples);

/* Whether a sample counts for a state. Interrupts are forgiven where no sample escapes them. */
bool core_monitor_admits(const struct core_monitor *monitor, const struct sample *sample,
			 enum core_state state);
/* The best state that is worth waiting for, given the whole run so far. */
enum core_state core_monitor_attainable(const struct core_monitor *monitor);

#endif
