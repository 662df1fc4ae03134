/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One study on several cores. Each job is a process with a harness of its own. Its samples come
 * back through a pipe, so that the log keeps a single writer.
 */
#ifndef ORDO_SEARCH_CREW_H
#define ORDO_SEARCH_CREW_H

#include "search/cores.h"
#include "search/study.h"

struct crew {
	struct study *study;
	const struct cores *cores;
	/* Runs in each job's process, where the study has that job's harness. */
	int (*work)(void *context, size_t job);
	/* Runs in the caller's process, for each batch that has been logged. */
	void (*tally)(void *context, const struct samples *samples);
	void *context;
};

/* Returns when all jobs are done, when one fails, or on Ctrl-C. */
int crew_run(const struct crew *crew);

#endif
