/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instrument that searches use: an image under a backend, in which every sample is verified. */
#ifndef ORDO_EXEC_HARNESS_H
#define ORDO_EXEC_HARNESS_H

#include "exec/calibrate.h"
#include "exec/counting.h"

struct harness_options {
	const char *backend; /* NULL takes the first that works, and says why */
	struct backend_options backend_options;
	struct sample_size size;
	u64 layout_seed;
	/* Taken over instead of calibrating, for a further process of one run. Can be NULL. */
	const struct calibration *calibration;
	const char *events; /* as for --events, or NULL */
	bool has_neighbour;
	bool is_repeat; /* what there is to say of the backend and of `prepare` has been said */
	/* If set, gets the reason for -ENODEV, which is then not reported. */
	struct buffer *why;
};

struct harness;

/* Quietest first; NULL after the last. */
extern const struct backend_ops *const harness_backends[];

/* Links, prepares, calibrates and takes the reference from the untouched program. */
int harness_open(const struct workload *workload, const struct harness_options *options,
		 struct harness **result);
void harness_close(struct harness *harness);

struct instrument *harness_instrument(struct harness *harness);
/* For another harness whose samples compare with this one's. They borrow from it. */
struct harness_options harness_further_options(const struct harness *harness);

const char *harness_backend(const struct harness *harness);
const struct calibration *harness_calibration(const struct harness *harness);
const struct counting *harness_counting(const struct harness *harness);
/* Attempts that the backend threw away. */
u64 harness_retakes(const struct harness *harness);
/* Of a single call of the untouched function. */
const struct outcome *harness_first_outcome(const struct harness *harness);
/* For jobs of the caller's own, while no sample is queued. */
struct runner *harness_runner(struct harness *harness);

#endif
