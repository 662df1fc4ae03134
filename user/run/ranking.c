// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/ranking.h"

static int add_subject(u32 subject, const struct samples *own, void *context)
{
	struct estimate estimate = estimate_from(own->rows.at, own->rows.count);
	struct ranking *ranking = context;

	ranking->samples += estimate.samples;
	ranking->undisturbed += estimate.undisturbed;
	if (subject == SUBJECT_BASELINE) {
		ranking->baseline = estimate;
	} else {
		ranking->schedules[subject] = estimate;
		vec_push(&ranking->by_cost, subject);
	}
	return 0;
}

static int by_cost(const void *a, const void *b, void *context)
{
	const struct estimate *estimates = context;
	u32 first = *(const u32 *)a, second = *(const u32 *)b;

	return COMPARE(estimates[first].cost, estimates[second].cost) ?: COMPARE(first, second);
}

int ranking_of(const struct run *run, struct ranking *ranking)
{
	int err;

	*ranking = (struct ranking){ estimate_from(NULL, 0),
				     xcalloc(run->schedules.count, sizeof(struct estimate)) };
	err = run_visit_subjects(run, add_subject, ranking);
	if (ranking->by_cost.count)
		qsort_r(ranking->by_cost.at, ranking->by_cost.count, sizeof(u32), by_cost,
			ranking->schedules);
	return err;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->schedules);
	ranking->schedules = NULL;
	vec_free(&ranking->by_cost);
}
