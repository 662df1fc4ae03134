/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search's progress: at the terminal, and in the log so that it can be resumed. */
#ifndef ORDO_SEARCH_SEARCH_LOG_H
#define ORDO_SEARCH_SEARCH_LOG_H

#include "base/progress.h"
#include "search/incumbent.h"

struct search_log {
	const struct incumbent *incumbent;
	struct search_record record;
	double started, deadline, last_written;
	struct progress progress;
};

/* It goes on from the study's resumed run, if there is one. */
struct search_log search_log_make(const struct incumbent *incumbent, const char *strategy,
				  double deadline);
/* Adds a point, and now and then writes. */
int search_log_note(struct search_log *log);
int search_log_write(struct search_log *log);
void search_log_free(struct search_log *log);

#endif
