/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo explore`. */
#ifndef ORDO_DRIVER_EXPLORE_H
#define ORDO_DRIVER_EXPLORE_H

#include "driver/session.h"
#include "sched/selection.h"

struct explore_options {
	struct selection_options selection;
	u32 samples; /* of each schedule; 0 chooses */
	u32 jobs;
};

/* It stops early on Ctrl-C, and leaves a run that can be resumed. */
int explore_job(const struct session_options *session_options,
		const struct explore_options *options);

#endif
