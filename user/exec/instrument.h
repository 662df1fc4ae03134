/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whatever can time versions: an image under a backend, a linked program, or a test's model. */
#ifndef ORDO_EXEC_INSTRUMENT_H
#define ORDO_EXEC_INSTRUMENT_H

#include "base/buffer.h"
#include "exec/version.h"

/* What must be the same wherever samples are compared. Times are in ticks. */
struct calibration {
	u64 calls, warmup; /* per sample */
	double ticks_per_second, ticks_per_cycle;
	double overhead;       /* in a sample of no calls */
	double canary_floor;   /* what the canary takes on a quiet core */
	double metronome;      /* what that takes; both at the frequency of `ticks_per_cycle` */
	double sample_seconds; /* by the wall clock, with all that surrounds the timed calls */
	u64 epoch;	       /* from which samples' times count */
	bool counts_cycles;    /* or else costs are estimated from ticks */
	double cycle_overhead; /* counted in a sample of no calls */
	bool has_neighbour;    /* so the core is meant to be slow */
};

struct request {
	const struct version *version;
	u32 caller; /* any number; 0 is the one that counters are calibrated for */
	bool checks_memory;
};

/* One sample, before the sampler has judged it. */
struct reading {
	double cost;	 /* per call */
	bool is_counted; /* in cycles, so that the frequency is not in it */
	bool is_interrupted;
	bool is_unwatched; /* so it may have been interrupted all the same */
	u64 start, ticks;  /* of the timed calls */
	double canary_before, canary_after, metronome;
};

struct tick_span {
	u64 start, end;
};

struct readings {
	VEC(struct reading) rows;
	size_t event_count;
	VEC(u64) counts;	     /* `event_count` for each row */
	VEC(struct tick_span) spans; /* of the timed calls; one for each row in each pass */
	double seconds_in_kernel;
};

/* Why a version cannot be timed. */
struct failure {
	size_t index;	    /* of the request, or of the entrant */
	struct buffer text; /* a phrase such as "returns 4 instead of 5" */
};

struct instrument;

struct instrument_ops {
	/* The version may change once this returns. */
	void (*queue)(struct instrument *instrument, struct request request);
	/*
	 * Takes the queued samples in order, and appends them. -EFAULT means that a version crashed
	 * or hung and -EILSEQ that it was wrong: those go to `failure`, unreported. After any error
	 * the instrument is of no more use.
	 */
	int (*run)(struct instrument *instrument, struct readings *readings,
		   struct failure *failure);
};

/* The first member of each kind's own state. */
struct instrument {
	const struct instrument_ops *ops;
	/* The sampler's idea of what samples cost here, to tell impossible ones by. */
	struct usual_cost {
		double value;
		u32 evidence;
	} usual;
};

static inline bool is_version_failure(int err)
{
	return err == -EFAULT || err == -EILSEQ;
}

static inline const char *calibration_unit(const struct calibration *calibration)
{
	return calibration->counts_cycles ? "cycles" : "estimated cycles";
}

#endif
