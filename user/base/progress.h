/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bar with the rate and the time left, drawn only if standard error is a terminal. */
#ifndef ORDO_BASE_PROGRESS_H
#define ORDO_BASE_PROGRESS_H

#include "base/base.h"

struct progress {
	const char *unit; /* what is counted, in the plural */
	double started, last_drawn;
	double head_start; /* the fraction that was done before, if a run is resumed */
};

struct progress progress_start(const char *unit);
/* Cheap enough to call for every batch. `note` may be NULL. */
void progress_update(struct progress *progress, double fraction, u64 done, const char *note);
void progress_finish(struct progress *progress);

#endif
