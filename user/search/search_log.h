/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search's progress: at the terminal, and in the log so that it can be resumed. */
#ifndef ORDO_SEARCH_SEARCH_LOG_H
#define ORDO_SEARCH_SEARCH_LOG_H

#include "base/progress.h"
#include "search/incumbent.h"

struct search_log {
	const struct study *study;
	struct search_record record;
	double started, deadline, last_written;
	struct progress progress;

	struct incumbent *incumbent;
	double start_ratio;	 /* of the cost that it set out from to the baseline's */
	u64 measured_before;	 /* versions that it does not count */
	bool writes_checkpoints; /* once it is settled which start they are of */
};

/* It goes on from the study's resumed run, if there is one. */
struct search_log search_log_make(const struct study *study, const char *strategy, double deadline);
/* From now on, this is the incumbent that is being searched. */
void search_log_follow(struct search_log *log, struct incumbent *incumbent, double start_ratio);
/* Adds a point, and now and then writes. */
int search_log_note(struct search_log *log);
int search_log_write(struct search_log *log);
void search_log_free(struct search_log *log);

#endif
