/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo compare` says of runs of one kernel. docs/analysis.md defines each figure. */
#ifndef ORDO_ANALYZE_COMPARISON_H
#define ORDO_ANALYZE_COMPARISON_H

#include "analyze/matching.h"

/* A version in one run. Where that run did not measure it, the figures are NaN. */
struct outcome {
	const char *rank; /* NULL if it has none there */
	double cost, gain;
	double regret; /* how much more it costs than the run's best */
};

/* A schedule that all the runs measured, or the winner of a search. */
struct compared_version {
	char *hash;	     /* NULL for a winner that is not among the enumerated schedules */
	double worst_regret; /* in the runs that measured it */
	bool is_winner;
	u32 winner_of; /* the run that holds its object */
	bool measured_in_all;
	VEC(struct outcome) runs;
};

struct compared_run {
	const char *folder, *cpu, *backend, *unit;
	u64 measured;
	double baseline_cost;
	bool has_best;
	struct compared_version best;
};

struct run_agreement {
	u32 first, second;
	double kendall_tau, pearson_r;
};

struct comparison {
	u64 matched, winners;
	VEC(struct compared_run) runs;
	VEC(struct run_agreement) pairs;
	VEC(struct compared_version) pareto;
	bool pareto_complete;
};

const struct schema *comparison_schema(void);

/* It borrows from the runs. */
struct comparison comparison_of(const struct matching *matching);
void comparison_free(struct comparison *comparison);

#endif
