/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one sampling loop. It takes versions and a stopping rule, visits them in shuffled rounds so
 * that drift touches all alike, sorts the samples by the core's state, and returns estimates.
 */
#ifndef ORDO_TIMING_SAMPLER_H
#define ORDO_TIMING_SAMPLER_H

#include "base/random.h"
#include "exec/instrument.h"
#include "timing/sample.h"
#include "timing/trace_notes.h"

struct entrant {
	const struct version *version;
	u32 subject;		       /* that its samples are logged as */
	struct instrument *instrument; /* NULL is the sampler's own */
};

struct stopping_rule {
	u32 samples;	       /* of each entrant... */
	enum core_state state; /* ...in this state */
	u32 attempts;	       /* none is sampled more than this many times `samples`; 0 is 1 */
	u64 most_taken;	       /* retakes, which go to the neediest, end at this total; 0 is none */
	bool together;	 /* all go on while any lacks samples, so they share the same spells */
	u32 enough;	 /* retakes end at this many, if it is set */
	double deadline; /* on the clock of seconds_now; 0 is none */
	double grace;	 /* the seconds that it goes on for after Ctrl-C */
};

struct tally {
	u32 taken, admitted;
};

/* Of an entrant that takes no further part. */
#define TALLY_WITHDRAWN ((struct tally){ UINT32_MAX, UINT32_MAX })

struct result {
	struct estimate in[CORE_STATES];
};

/* One run of one instrument. */
struct sample_batch {
	const char *phase;
	const struct instrument *instrument;
	struct samples samples;
	const struct readings *readings;
	struct trace_notes trace;
};

/* Sees each batch, and may add to it. An error ends the experiment. */
struct observer {
	int (*review)(void *context, struct sample_batch *batch);
	void *context;
};

struct experiment {
	const char *phase; /* that samples are logged under, or NULL */
	size_t count;
	const struct entrant *entrants;
	/*
	 * In place of those, for many on one instrument. What it returns need last only until it is
	 * called again.
	 */
	struct entrant (*entrant_at)(void *context, size_t index);
	void *context;

	/* With an interval, one more entrant comes that often: index `count`, same instrument. */
	struct entrant reference;
	u32 reference_interval;
	u32 caller; /* CALLER_VARIES, or the one that all samples use */

	/* All optional. */
	struct tally *tallies;	/* by entrant: what was taken before, and so far */
	struct result *results; /* by entrant, the reference included */
	struct observer observer;
	/* Makes a version's failure no error: all entrants of its instrument drop out. */
	void (*on_failure)(void *context, const struct failure *failure, int err);

	struct failure failure; /* after -EFAULT or -EILSEQ, which are not reported */
};

#define CALLER_VARIES UINT32_MAX

struct sampler;

/* Borrows both. The instrument may be NULL. */
struct sampler *sampler_create(const struct calibration *calibration, struct instrument *instrument,
			       u64 seed);
void sampler_free(struct sampler *sampler);
/* For all experiments. Observers are called in this order, and before an experiment's own. */
void sampler_observe(struct sampler *sampler, struct observer observer);

int sampler_run(struct sampler *sampler, struct experiment *experiment, struct stopping_rule rule);

double sampler_sample_seconds(const struct sampler *sampler);
/* The samples for each of `count` entrants that fit in `seconds`, but at least one. */
u32 sampler_affordable(const struct sampler *sampler, size_t count, double seconds);
/* The best state that is worth waiting for. */
enum core_state sampler_attainable_state(const struct sampler *sampler);
bool sampler_admits(const struct sampler *sampler, const struct sample *sample,
		    enum core_state state);
bool sampler_is_quiet_now(const struct sampler *sampler);

/* The best state in which each result has `least` samples, so that all are judged alike. */
enum core_state results_common_state(const struct result *results, size_t count, u32 least);

static inline double result_cost(const struct result *result, enum core_state state)
{
	return estimate_centre(&result->in[state]);
}

#endif
