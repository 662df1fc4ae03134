/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A workload loaded into a backend: variants go in, and verified samples come out. Several can be
 * open at once.
 */
#ifndef ORDO_EXEC_HARNESS_H
#define ORDO_EXEC_HARNESS_H

#include "base/json.h"
#include "exec/counting.h"
#include "exec/slot.h"
#include "exec/workload.h"
#include "timing/sample.h"

/* What must be the same wherever samples are compared. */
struct calibration {
	u64 calls, warmup; /* per sample */
	double ticks_per_second, ticks_per_cycle;
	double overhead;       /* ticks in a sample of no calls */
	double canary_floor;   /* ticks that the canary takes on a quiet core */
	double sample_seconds; /* warm-up included */
	u64 epoch;	       /* the tick from which samples' times count */
	bool counts_cycles;    /* or else costs are estimated from ticks */
	double cycle_overhead; /* counted in a sample of no calls */
	bool has_neighbour;
	double metronome; /* its ticks at the frequency of `ticks_per_cycle` */
};

/* When the timed calls of a sample ran, in ticks. */
struct window {
	u64 start, end;
};

struct harness;
struct neighbour;

/* Watches a harness's core, and may add to the samples and the notes after each run. */
struct observer_ops {
	int (*open)(const struct harness *harness, void **observer);
	void (*review)(void *observer, struct harness *harness);
	void (*close)(void *observer, const struct harness *harness);
};

struct harness_options {
	const char *backend; /* NULL takes the first that works, and says why */
	struct backend_options backend_options;
	u64 calls;  /* 0 to calibrate */
	s64 warmup; /* negative to calibrate */
	u64 layout_seed;
	u32 caller;	/* any number; 0 is the one that counters are calibrated for */
	u32 input_seed; /* if not 0, the arguments and rand() differ from the workload's own */
	/* Taken over instead of calibrating, for a further process of one run. Can be NULL. */
	const struct calibration *calibration;
	const char *events;		     /* as for --events, or NULL */
	const struct observer_ops *observer; /* can be NULL */
	/* If set, a slow core is intended, and the canary marks no sample. */
	const struct neighbour *neighbour;
	/* If set, gets the reason for -ENODEV, which is then not reported. */
	struct buffer *why;
};

/* What a sample leaves behind. */
struct outcome {
	struct stub_result result; /* zero where the return type does not cover it */
	u64 digest;
};

/* Why harness_run failed with -EFAULT or -EILSEQ. */
struct failure {
	u32 subject;
	struct buffer text; /* a phrase such as "returns 4 instead of 5" */
};

struct harness {
	const struct workload *workload;
	struct harness_options options;
	struct object *argument_object;
	struct linked linked;
	struct slot slot;
	struct backend *backend;
	struct calibration calibration;
	struct stub_result first_result; /* of a single call of the untouched function */
	struct outcome reference;	 /* of one sample of it */
	struct counting counting;
	void *observer;

	struct batch batch;
	struct batch undo;	    /* of its patches, where it runs in several passes */
	struct stub_input input;    /* as the jobs so far leave it */
	VEC(u32) subjects;	    /* of the queued jobs */
	struct samples samples;	    /* of the last run */
	VEC(struct window) windows; /* of those: all the first pass's, then the second's */
	json_t *notes;		    /* more about that run, for the log; may be NULL */
	struct failure failure;
	double seconds_in_kernel;
	u64 retakes; /* attempts that the backend threw away */
};

/* Quietest first; NULL after the last. */
extern const struct backend_ops *const harness_backends[];

/* Links, prepares, calibrates and takes the reference from the untouched program. */
int harness_open(const struct workload *workload, const struct harness_options *options,
		 struct harness **result);
void harness_close(struct harness *harness);

/* Adds a sample to the next run. Its result is always checked, and its memory on request. */
void harness_queue(struct harness *harness, struct variant variant, u32 subject,
		   bool checks_memory);
/*
 * Takes the queued samples, in order, into `samples`. -EFAULT means that a variant crashed or hung
 * and -EILSEQ that it was wrong: `failure` says which and how, and nothing is reported. After any
 * error, the harness can only be closed.
 */
int harness_run(struct harness *harness);

/* How many samples make a run that is worth its overhead, yet ends soon. */
size_t harness_batch_size(const struct harness *harness);
/* What costs count. */
const char *harness_unit(const struct harness *harness);
/* Appends a result as its type would be printed. */
void harness_print_result(const struct harness *harness, const struct stub_result *result,
			  struct buffer *text);

#endif
