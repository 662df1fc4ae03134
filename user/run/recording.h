/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting typed records and samples into a log, and taking samples out again. */
#ifndef ORDO_RUN_RECORDING_H
#define ORDO_RUN_RECORDING_H

#include "object/object.h"
#include "run/log.h"
#include "run/records.h"
#include "run/schedule_list.h"
#include "timing/sample.h"

#define RUN_FORMAT 1
/* The phase of the samples that statistics and exports use. Others only steer or confirm. */
#define PHASE_EXPLORE "explore"
/* The phase of LLVM's code without post-RA scheduling, and its subject there. */
#define PHASE_SECOND_BASELINE "second_baseline"
#define SUBJECT_SECOND_BASELINE 0
#define SCHEDULES_PER_RECORD 1024

/* All of these borrow the record. */
int recording_put(struct log *log, enum record_type type, const void *record);
/* clang-format off */
/* The same, by the type of the record that it is pointed to. */
#define recording_append(log, ...)                                                \
	recording_put(log, _Generic(*(__VA_ARGS__),                               \
			struct space_record: RECORD_SPACE,                        \
			struct calibration_record: RECORD_CALIBRATION,            \
			struct baseline_record: RECORD_BASELINE,                  \
			struct plan_record: RECORD_PLAN,                          \
			struct scales_record: RECORD_SCALES,                      \
			struct second_baseline_record: RECORD_SECOND_BASELINE,    \
			struct search_record: RECORD_SEARCH,                      \
			struct checkpoint_record: RECORD_CHECKPOINT,              \
			struct contest_record: RECORD_CONTEST,                    \
			struct starts_record: RECORD_STARTS,                      \
			struct verdict_record: RECORD_VERDICT,                    \
			struct origins_record: RECORD_ORIGINS,                    \
			struct explanation_record: RECORD_EXPLANATION,            \
			struct merge_record: RECORD_MERGE,                        \
			struct end_record: RECORD_END), __VA_ARGS__)
/* clang-format on */
/* The header, and then the program's objects and files. */
int recording_start(struct log *log, const struct header_record *header,
		    const struct program *program);
int recording_resume(struct log *log, const struct header_record *header);
int recording_append_samples(struct log *log, const struct samples_record *about,
			     const struct samples *samples);

/* `first` is the number of the list's first schedule. */
int recording_add_schedules(struct log *log, u32 first, const struct schedule_list *list);
/* The object that a search sets out from, if that is not the baseline's. */
int recording_add_start(struct log *log, const struct object *object);
int recording_add_winner(struct log *log, const struct object *object);

/* Whether it is a record of samples of that phase. */
bool recording_has_phase(const struct record *record, const char *phase);
/* The job or shard that took its samples. */
u32 recording_part(const struct record *record);
/* What a record of samples says beside its columns. The caller frees it with its schema. */
struct samples_record recording_describe_samples(const struct record *record);
/* The counts that each of a record's samples has. */
size_t recording_count_events(const struct record *record);
/* Replaces `samples` with a record's. */
int recording_read_samples(const struct record *record, size_t event_count,
			   struct samples *samples);

#endif
