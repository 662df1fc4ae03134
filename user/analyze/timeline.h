/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples in the order in which they were taken. */
#ifndef ORDO_ANALYZE_TIMELINE_H
#define ORDO_ANALYZE_TIMELINE_H

#include "analyze/profile.h"

struct time_span {
	double seconds; /* at its middle */
	u64 samples, disturbed;
	double slowdown; /* the mean of each cost over its subject's, less 1 */
	/* Its samples, by what disturbed them. */
	u64 interrupt, canary, device, timer, ipi, softirq, nmi, task_switch, page_fault;
};

/* On a sample's distance from its schedule's mean. */
struct influence {
	double r, slope, log10_p;
	bool matters;
};

struct visiting_order {
	struct influence drift;	     /* of the time */
	struct influence carry_over; /* of the cost of the schedule before */
};

struct run_timeline {
	VEC(struct time_span) interference;
	struct visiting_order visiting_order;
};

int timeline_of(const struct profile *profile, struct run_timeline *timeline);

#endif
