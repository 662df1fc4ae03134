// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/search_log.h"

#include <math.h>
#include <stdio.h>

#include "search/checkpoint.h"

#define WRITING_SECONDS 0.5
#define MOST_WRITES 1000
#define MOST_POINTS 200

struct search_log search_log_make(const struct incumbent *incumbent, const char *strategy,
				  double deadline)
{
	const struct run *previous = incumbent->study->previous;
	struct search_log log = { incumbent,
				  { strategy },
				  seconds_now(),
				  deadline,
				  .progress = progress_start("schedules") };

	if (previous)
		vec_copy(&log.record.progress, &previous->search.progress);
	return log;
}

int search_log_write(struct search_log *log)
{
	const struct study *study = log->incumbent->study;

	log->last_written = seconds_now();
	log->record.measured = log->incumbent->measured;
	log->record.clocks = recorder_clocks(study->recorder);
	return checkpoint_log(study, &log->incumbent->version)
		       ?: recording_append(study->recorder->log, &log->record);
}

static void thin_out(struct search_record *record)
{
	record->progress.count /= 2;
	for (size_t i = 0; i < record->progress.count; i++)
		record->progress.at[i] = record->progress.at[2 * i + 1];
}

int search_log_note(struct search_log *log)
{
	const struct incumbent *incumbent = log->incumbent;
	double now = seconds_now(), span = log->deadline - log->started;
	char note[48];

	if (log->record.progress.count >= MOST_POINTS)
		thin_out(&log->record);
	*vec_add(&log->record.progress) =
		(struct search_point){ recorder_clocks(incumbent->study->recorder).seconds,
				       incumbent->measured, incumbent->gain };
	snprintf(note, sizeof(note), "best so far: %.1f%% %s", 100 * fabs(incumbent->gain),
		 incumbent->gain < 0 ? "slower" : "faster");
	progress_update(&log->progress, (now - log->started) / span, incumbent->measured, note);
	return now - log->last_written > fmax(WRITING_SECONDS, span / MOST_WRITES)
		       ? search_log_write(log)
		       : 0;
}

void search_log_free(struct search_log *log)
{
	progress_finish(&log->progress);
	vec_free(&log->record.progress);
}
