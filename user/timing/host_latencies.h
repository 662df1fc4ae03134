/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring this processor's latencies for the instructions of a function. */
#ifndef ORDO_TIMING_HOST_LATENCIES_H
#define ORDO_TIMING_HOST_LATENCIES_H

#include "code/function.h"
#include "exec/instrument.h"

/*
 * From then on isa.latency gives them. It runs chains of the forms that are not yet known, and none
 * of the function's own code. What has no exact chain, or cannot run here, keeps its rough figure.
 * A calibration from that core saves time, and may be NULL.
 */
int host_latencies_measure(const struct function *function, int core,
			   const struct calibration *calibration);

#endif
