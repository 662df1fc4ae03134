/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo bench`: the cost of a snippet, or one instruction's latency and throughput. */
#ifndef ORDO_DRIVER_BENCH_H
#define ORDO_DRIVER_BENCH_H

#include "base/schema.h"
#include "exec/harness.h"

struct bench_options {
	const char *snippet, *init; /* the second may be NULL */
	const char *instruction;    /* in place of both */
	struct harness_options harness;
	double started; /* on the clock of seconds_now */
};

struct bench_event {
	char *name;
	double count, low, high;
};

/* Of one copy of a snippet, or of one instruction in it. */
struct bench_cost {
	double cycles, cycles_low, cycles_high;
	VEC(struct bench_event) events;
	VEC(char *) code; /* that was repeated */
	bool is_bound;	  /* other instructions may have added to it */
	char *input;	  /* that a chain goes through, or NULL */
};

struct bench_report {
	const char *backend, *unit;
	u32 core;
	u64 samples;
	bool quiet;

	bool is_snippet;
	struct bench_cost snippet;

	bool is_instruction;
	double latency, latency_low, latency_high; /* NaN if there is no chain */
	double throughput, throughput_low, throughput_high;
	bool latency_is_bound;
	VEC(struct bench_cost) chains;
	struct bench_cost independent;
};

const struct schema *bench_report_schema(void);

int bench_job(const struct bench_options *options, struct bench_report *report);

#endif
