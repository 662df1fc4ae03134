/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every search stands on: the space, the baseline, and the means to measure and to record. */
#ifndef ORDO_SEARCH_STUDY_H
#define ORDO_SEARCH_STUDY_H

#include "exec/testbed.h"
#include "run/recorder.h"
#include "run/run.h"
#include "sched/space.h"
#include "search/placement.h"

/* Whoever makes it owns all that it points to. */
struct study {
	struct space *space;
	struct sampler *sampler;
	struct testbed *testbed;
	struct recorder *recorder;
	const struct run *previous; /* that is being resumed, or NULL */
	struct random random;

	struct placements baseline; /* the compiler's untouched output */
	const char *result;	    /* of a call of it, as text */
	/* What goes beside any claim. */
	char *data;
	struct words *caveats;
};

static inline const struct version *study_baseline(const struct study *study)
{
	return &study->baseline.at[0];
}

/* The samples that fit before a deadline; none after Ctrl-C. */
double study_samples_until(const struct study *study, double deadline);

/* Takes over a function of the study. */
struct version study_version(const struct study *study, struct function *function, u32 placement);

/* Ranks the baseline's placements. */
int study_rank_placements(struct study *study);
/* Logs them too. That of `pattern`, if given, comes first. */
int study_place_baseline(struct study *study, const struct run *pattern);

/* The text of one selected block's instructions. The caller frees it. */
struct words study_list_block(const struct study *study, const struct version *version,
			      size_t selected);
/*
 * Returns `err`; but if that is the failure of a version, it reports it first, beside the input's
 * order. `candidate` is NULL for the baseline.
 */
int study_report_failure(const struct study *study, int err, struct failure *failure,
			 const char *name, const struct version *candidate);

#endif
