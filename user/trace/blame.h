/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Matches traced spans to a harness's samples, and adds up who disturbed them. */
#ifndef ORDO_TRACE_BLAME_H
#define ORDO_TRACE_BLAME_H

#include "exec/harness.h"
#include "trace/tracer.h"

struct culprit {
	char label[SPAN_LABEL_BYTES];
	u64 samples, nanoseconds;
	u64 last_sample; /* the number of the last one that it hit, from 1 */
};

/* All zeros is an empty one. */
struct blame {
	struct table labels;
	VEC(struct culprit) culprits;
	u64 samples, interrupted;
	u64 unexplained; /* samples that the stub knows to be interrupted, where no span fell */
};

/*
 * Marks the samples of the last run with their causes, given the collection that followed it.
 * If `hits` is an array, it gets an entry for each span that fell into a sample.
 */
void blame_samples(struct blame *blame, const struct tracer *tracer,
		   const struct timeline *timeline, struct harness *harness, json_t *hits);
/* The culprits, with the most samples first. */
json_t *blame_to_json(const struct blame *blame);
void blame_free(struct blame *blame);

/* What --trace is: it marks samples, notes the hits for the log, and sums up at the end. */
extern const struct observer_ops blame_observer;

#endif
