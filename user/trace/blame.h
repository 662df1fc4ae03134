/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Matches traced spans to samples, and adds up who disturbed them. */
#ifndef ORDO_TRACE_BLAME_H
#define ORDO_TRACE_BLAME_H

#include "base/table.h"
#include "timing/sampler.h"
#include "trace/tracer.h"

struct culprit {
	char *source;
	u64 samples;
	double seconds;
	u64 last_sample; /* the number of the last one that it hit, from 1 */
};

/* All zeros is an empty one. */
struct blame {
	struct table labels;
	VEC(struct culprit) culprits;
	u64 samples, interrupted;
	u64 lost;	 /* by the tracer, up to the last batch */
	u64 unexplained; /* samples that the stub knows to be interrupted, where no span fell */
};

/* Marks a batch's samples with their causes and notes the hits, given the collection after it. */
void blame_samples(struct blame *blame, const struct tracer *tracer,
		   const struct timeline *timeline, struct sample_batch *batch);
/* Puts the culprits with the most samples first. No more samples can be added. */
void blame_sort(struct blame *blame);
void blame_free(struct blame *blame);

/* What --trace is: an observer that does that for every batch. */
struct tracing;

int tracing_open(int core, struct tracing **result);
struct observer tracing_observer(struct tracing *tracing);
/* Says who the culprits were. Both accept NULL. */
void tracing_sum_up(struct tracing *tracing);
void tracing_close(struct tracing *tracing);

#endif
