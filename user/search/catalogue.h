/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The selected schedules of a run, by their numbers in its log. */
#ifndef ORDO_SEARCH_CATALOGUE_H
#define ORDO_SEARCH_CATALOGUE_H

#include "sched/selection.h"
#include "search/study.h"

struct catalogue {
	const struct study *study;
	const struct selection *selection;
	struct version version; /* of the schedule last asked for, but with rank 0's function */
	u16 *schedules;		/* all, as they become known, if they are few enough; or else one */
	u64 *is_known;
};

void catalogue_init(struct catalogue *catalogue, const struct study *study,
		    const struct selection *selection);
void catalogue_free(struct catalogue *catalogue);

/*
 * Checks that each schedule has rank 0's instructions and new bytes, and logs those that the
 * resumed run does not have yet.
 */
int catalogue_log(struct catalogue *catalogue);

/* Both last until the next call of either. */
const u16 *catalogue_schedule(struct catalogue *catalogue, u32 number);
struct entrant catalogue_entrant(void *context, size_t number);
/* As study_report_failure. A number past the last is the baseline. */
int catalogue_report_failure(struct catalogue *catalogue, int err, struct failure *failure,
			     size_t number);

#endif
