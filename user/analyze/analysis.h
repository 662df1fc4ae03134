/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that `ordo analyze` says of a run. docs/analysis.md defines each figure. */
#ifndef ORDO_ANALYZE_ANALYSIS_H
#define ORDO_ANALYZE_ANALYSIS_H

#include "analyze/clusters.h"
#include "analyze/findings.h"
#include "analyze/summary.h"
#include "analyze/timeline.h"

#define DEFAULT_CLUSTERS 15

/* A baseline or a contender among the schedules. */
struct reference_cost {
	const char *name;
	double cost;
	u64 faster_schedules;
	double fastest, median, slowest; /* a schedule's cost over this one, less 1 */
	bool is_second_baseline, same_code;
	const struct contender_record *contender;
};

struct schedule_test {
	struct f_test test;
	u64 schedules, left_out;
	bool has_eta_squared;
	double eta_squared;
};

struct counter_statistics {
	const char *name;
	double min, max, eta_squared, kendall_tau;
};

struct unstable_schedule {
	const char *rank;
	double cost, deviation;
	u32 modes;
};

struct unstable_schedules {
	u64 count;
	VEC(struct unstable_schedule) fastest;
};

struct stability {
	double median_deviation;
	struct unstable_schedules unstable, multi_modal;
};

struct analysis {
	struct summary summary;
	u64 analyzed;
	VEC(struct reference_cost) baselines, contenders;
	struct schedule_test welch, brown_forsythe;
	VEC(struct counter_statistics) counters;
	struct stability stability;
	struct clusters clusters;
	struct findings findings;
	struct run_timeline timeline;
};

const struct schema *analysis_schema(void);

/* It borrows from the profile. Call analysis_free even if this fails. */
int analysis_of(const struct profile *profile, u32 clusters, struct analysis *analysis);
void analysis_free(struct analysis *analysis);

#endif
