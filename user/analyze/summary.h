/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run found. Every command that reports on a run derives it here, from the log alone. */
#ifndef ORDO_ANALYZE_SUMMARY_H
#define ORDO_ANALYZE_SUMMARY_H

#include "run/ranking.h"

struct baseline_summary {
	const struct baseline_record *record;
	double cost;
};

struct second_baseline_summary {
	double cost;
	bool same_code;
};

/* Where there is none, the rank is NULL and the figures are NaN. */
struct schedule_summary {
	const char *rank;
	double cost, gain;
};

struct best_summary {
	struct schedule_summary schedule; /* its cost is on the scale of the run's baseline */
	double gain_low, gain_high;
	bool confirmed;
	const struct verdict_record *verdict; /* if it is confirmed */
	double confirmed_cost;		      /* on the scale of the verdict's baseline_cost */
};

/* What `optimize` adds. Where it ships the baseline, that is the start. */
struct starts_summary {
	const struct starts_record *record;
	const char *start;
	double start_gain;
	const struct proof_record *proof;
};

struct summary {
	const char *function, *entry, *backend, *unit, *cpu;
	const struct compiler_record *compiler;
	u64 calls, warmup;
	const char *schedules; /* in the space, as a decimal count */
	bool exact;
	u64 measured, verified;
	u64 enumerated;	      /* the measured schedules whose samples are kept by rank */
	const char *coverage; /* of the space by those */
	u64 samples, disturbed;
	bool complete;
	struct clocks clocks;
	struct baseline_summary baseline;
	struct best_summary best;
	struct schedule_summary worst;
	bool improved;
	bool has_second_baseline;
	struct second_baseline_summary second_baseline;
	const struct search_record *search; /* NULL unless there was one */
	bool has_starts;
	struct starts_summary starts;
};

#define COVERAGE_ALL "all"
#define COVERAGE_RANDOM "random"
#define COVERAGE_PART "part"

const struct schema *summary_schema(void);

/* It borrows from the run, and owns nothing. */
struct summary summary_of(const struct run *run, const struct ranking *ranking);

#endif
