/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo tune`. */
#ifndef ORDO_DRIVER_TUNE_H
#define ORDO_DRIVER_TUNE_H

#include <sched.h>

#include "driver/session.h"
#include "search/tune.h"

/*
 * Tunes `program`, which it takes over, or else the options' input, and writes best.s and best.o.
 * The options' shares and models are its own to find, and their deadline is for all of it.
 */
int tune_job(const struct session_options *session_options, struct program *program,
	     struct tune_options options);

/* The steps of that, for jobs that search in another way. */

/*
 * Loads, starts and begins a session on the blocks where the time goes, and completes the options
 * for it. The caller closes the session and frees their shares, even if it fails.
 */
int tune_open(struct session *session, const struct session_options *session_options,
	      struct program *program, struct tune_options *options);
/* The same for a session that follows another, whose options these are a copy of. */
int tune_open_follower(struct session *session, struct session *leader, struct program *program,
		       struct tune_options *options);
/*
 * The search and its samples take turns thousands of times a second. On one core, neither has to
 * wake another, and the core's sibling stays idle. Failing costs only speed.
 */
cpu_set_t tune_move_to_core(const struct session *session);
void tune_move_back(const cpu_set_t *before);
int tune_write_best(const struct session *session);

#endif
