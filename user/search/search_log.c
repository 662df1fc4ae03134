// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/search_log.h"

#include <math.h>
#include <stdio.h>

#include "search/checkpoint.h"

#define WRITING_SECONDS 0.5
#define MOST_WRITES 1000
#define MOST_POINTS 200

struct search_log search_log_make(const struct study *study, const char *strategy, double deadline)
{
	const struct run *previous = study->previous;
	struct search_log log = { study,
				  { strategy },
				  seconds_now(),
				  deadline,
				  .progress = progress_start("schedules") };

	if (previous) {
		vec_copy(&log.record.progress, &previous->search.progress);
		log.measured_before = previous->search.measured;
	}
	return log;
}

static u64 measured(const struct search_log *log)
{
	return log->measured_before + log->incumbent->measured;
}

void search_log_follow(struct search_log *log, struct incumbent *incumbent, double start_ratio)
{
	if (log->incumbent) {
		log->measured_before = measured(log);
		log->incumbent->measured = 0;
	}
	log->incumbent = incumbent;
	log->start_ratio = start_ratio;
}

int search_log_write(struct search_log *log)
{
	const struct incumbent *incumbent = log->incumbent;
	int err =
		log->writes_checkpoints ? checkpoint_log(incumbent->study, &incumbent->version) : 0;

	log->last_written = seconds_now();
	log->record.measured = measured(log);
	log->record.clocks = recorder_clocks(log->study->recorder);
	return err ?: recording_append(log->study->recorder->log, &log->record);
}

static void thin_out(struct search_record *record)
{
	record->progress.count /= 2;
	for (size_t i = 0; i < record->progress.count; i++)
		record->progress.at[i] = record->progress.at[2 * i + 1];
}

int search_log_note(struct search_log *log)
{
	double gain = 1 - log->start_ratio * (1 - log->incumbent->gain);
	double now = seconds_now(), span = log->deadline - log->started;
	char note[48];

	if (log->record.progress.count >= MOST_POINTS)
		thin_out(&log->record);
	*vec_add(&log->record.progress) =
		(struct search_point){ recorder_clocks(log->study->recorder).seconds, measured(log),
				       gain };
	snprintf(note, sizeof(note), "best so far: %.1f%% %s", 100 * fabs(gain),
		 gain < 0 ? "slower" : "faster");
	progress_update(&log->progress, (now - log->started) / span, measured(log), note);
	return now - log->last_written > fmax(WRITING_SECONDS, span / MOST_WRITES)
		       ? search_log_write(log)
		       : 0;
}

void search_log_free(struct search_log *log)
{
	progress_finish(&log->progress);
	vec_free(&log->record.progress);
}
