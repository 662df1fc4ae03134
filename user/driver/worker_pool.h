/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One exploration on several cores. Each job is a process with a harness of its own. Its samples
 * come back through a pipe, so that the log keeps a single writer.
 */
#ifndef ORDO_DRIVER_WORKER_POOL_H
#define ORDO_DRIVER_WORKER_POOL_H

#include "driver/cores.h"
#include "driver/session.h"
#include "search/exploration.h"

/* Returns when all jobs are done, when one fails, or on Ctrl-C. */
int worker_pool_run(struct session *session, struct exploration *exploration,
		    const struct cores *cores);

#endif
