/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as its log describes it. Samples stay in the file, and are read in passes. */
#ifndef ORDO_RUN_RUN_H
#define ORDO_RUN_RUN_H

#include "run/recording.h"

struct run {
	char *folder;
	/* The last record of each type. One that the log lacks is empty: 0, NaN and "". */
	struct header_record header, resume;
	struct space_record space;
	struct calibration_record calibration;
	struct baseline_record baseline;
	struct plan_record plan;
	struct scales_record scales;
	struct second_baseline_record second_baseline;
	struct search_record search;
	struct checkpoint_record checkpoint;
	struct contest_record contest;
	struct starts_record starts;
	struct verdict_record verdict;
	/* These two speak of the last verdict. */
	struct origins_record origins;
	struct explanation_record explanation;
	struct merge_record merge;
	struct end_record end;
	json_t *sources[RECORD_TYPES]; /* which those borrow their const texts from */

	struct program program;
	struct buffer winner; /* the object that the verdict speaks of; empty if there is none */
	struct buffer start;  /* the one that it was made from, unless that is the baseline's */
	struct schedule_list schedules;
	VEC(u32) sample_counts; /* by schedule */
	u32 baseline_samples;
	double seconds, seconds_in_kernel;
	struct log_health health;
};

int run_open(const char *folder, struct run **run);
/* The same, but takes a log that lacks its opening records. */
int run_open_partial(const char *folder, struct run **result);
void run_free(struct run *run);

/* As if a copy of the record had been read last. */
void run_adopt(struct run *run, enum record_type type, const void *record);

static inline bool run_has(const struct run *run, enum record_type type)
{
	return run->sources[type];
}

static inline const char *run_rank(const struct run *run, u32 subject)
{
	if (subject == SUBJECT_BASELINE)
		return "baseline";
	return buffer_text(&run->schedules.ranks) + run->schedules.rank_offsets.at[subject];
}

/* False where damage took a schedule's description. It then has no samples, and an empty rank. */
static inline bool run_knows(const struct run *run, u32 schedule)
{
	return schedule < run->schedules.count && *run_rank(run, schedule);
}

static inline bool run_is_complete(const struct run *run)
{
	return run->end.complete;
}

static inline const u8 *run_hash(const struct run *run, u32 schedule)
{
	return run->schedules.hashes.bytes + (size_t)schedule * RUN_HASH_BYTES;
}

/* The indices in one schedule's orders. */
static inline size_t run_order_length(const struct run *run)
{
	return run->schedules.count
		       ? run->schedules.orders.size / run->schedules.count / sizeof(u16)
		       : 0;
}

static inline const u16 *run_order(const struct run *run, u32 schedule)
{
	return (const u16 *)run->schedules.orders.bytes + schedule * run_order_length(run);
}

/* Whether `winner` is other code than the baseline, and was confirmed to be faster. */
static inline bool run_has_winner(const struct run *run)
{
	return run->verdict.improved && run->winner.size;
}

/* Whether the search set out from another build than the baseline. */
static inline bool run_has_other_start(const struct run *run)
{
	return run->starts.against;
}

/* That build's object, under the name of the baseline's. */
int run_read_start(const struct run *run, const char *name, struct object **object);

/* False where the moves of a search took the verdict's code out of the space of orders. */
static inline bool run_verdict_has_rank(const struct run *run)
{
	return *run->verdict.rank && (!run->verdict.is_tuned || run->verdict.enumerable);
}

/* The number of the schedule with that rank, or -1. */
s64 run_find_rank(const struct run *run, const char *rank);

/*
 * Visits the samples of one phase, a batch at a time, in the order in which they were taken. Those
 * of jobs and shards come scaled by their own baseline.
 */
int run_visit_samples(const struct run *run, const char *phase,
		      int (*visit)(const struct samples *batch, void *context), void *context);
/*
 * Visits the explored samples subject by subject, in bounded memory: the baseline first, then each
 * schedule that has any.
 */
int run_visit_subjects(const struct run *run,
		       int (*visit)(u32 subject, const struct samples *own, void *context),
		       void *context);

#endif
