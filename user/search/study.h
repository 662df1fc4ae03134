/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every search stands on: a harness, a log, and the baseline at its best placement. */
#ifndef ORDO_SEARCH_STUDY_H
#define ORDO_SEARCH_STUDY_H

#include "exec/harness.h"
#include "sched/space.h"
#include "run/recording.h"

#define MOST_PLACEMENTS 5

struct study {
	/* Set by the caller, and borrowed. */
	struct space *space;
	const struct workload *workload;
	struct harness_options options;
	const char *folder;
	double started;
	struct random random;
	/* If this is set, study_open is study_resume, and the stored run goes here. */
	struct run **previous;
	/* A run whose placement of the baseline is taken over, as shards do. Can be NULL. */
	const struct run *pattern;

	struct harness *harness;
	struct log *log;
	double seconds_in_kernel;
	struct code baseline; /* the compiler's untouched output */
	/* Offsets of the hot block in its cache line. The first is the baseline's best. */
	u32 placements[MOST_PLACEMENTS];
	size_t placement_count;
	bool placement_is_doubtful; /* the core was not quiet when they were ranked */
};

/*
 * Opens the harness, creates the log with `header` and `space` (taken over) as its first records,
 * and finds the baseline's placement. Call study_close even if it fails.
 */
int study_open(struct study *study, json_t *header, json_t *space, bool replace);
/*
 * The same for going on with the folder's run, which must be of this command, kernel, model and
 * CPU. Its calibration and placements are taken over, and `started` moves back by its seconds. The
 * caller frees `*previous`, which is NULL on failure and if nothing had been measured yet: then the
 * study starts afresh.
 */
int study_resume(struct study *study, json_t *header, json_t *space, struct run **previous);
/* Ranks the baseline's placements anew, and logs them. */
int study_place_baseline(struct study *study);
/* Writes the last record, unless `err` says that the study failed. Returns the first error. */
int study_close(struct study *study, int err, bool complete);

/* A layout of the study's function, or of a variant of it, at a placement. */
struct variant study_place(const struct study *study, const struct code *code, u32 placement);
/* Runs a harness's queue, and logs the samples under `phase` unless that is NULL. */
int study_run(struct study *study, struct harness *harness, const char *phase);
/* Reports a failed harness_run of `candidate`, beside the input's order. NULL is the baseline. */
int study_report_failure(const struct study *study, const struct harness *harness, const char *name,
			 const struct function *candidate);
/* The instructions of the selected blocks of a variant, as a list of lists of text. */
json_t *study_list_blocks(const struct study *study, const struct function *function);

#endif
