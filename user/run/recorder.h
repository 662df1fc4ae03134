/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A log that is being written, with the run's clocks. */
#ifndef ORDO_RUN_RECORDER_H
#define ORDO_RUN_RECORDER_H

#include "run/recording.h"
#include "timing/sampler.h"

struct recorder {
	struct log *log;
	double started; /* on the clock of seconds_now, moved back by earlier sittings */
	double seconds_in_kernel;
};

struct clocks recorder_clocks(const struct recorder *recorder);
/* Keeps the clocks, and logs the samples of every experiment that has a phase. */
struct observer recorder_observer(struct recorder *recorder);
/* Only keeps the clocks. */
struct observer recorder_timekeeper(struct recorder *recorder);

#endif
