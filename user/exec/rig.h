/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instrument for snippets. Each runs in two loops of equally many rounds, of which the second
 * has twice the copies, so that all else drops out of their difference.
 */
#ifndef ORDO_EXEC_RIG_H
#define ORDO_EXEC_RIG_H

#include "exec/harness.h"
#include "target/snippet.h"

struct rig_loop {
	struct version version;
	u64 copies;   /* in all its rounds */
	double scale; /* its samples' costs are divided by this, so that none looks impossible */
};

struct rig {
	struct instrument instrument;
	struct harness *harness;
	struct calibration calibration;
	VEC(struct rig_loop) loops; /* two for each snippet */

	struct program program;
	struct function *choice;
	struct workload workload;
	VEC(double) queued_scales;
};

/* Why a snippet cannot be timed. */
struct rig_failure {
	size_t snippet;
	const char *extension; /* that the processor lacks, or NULL */
	struct buffer text;    /* a phrase with the cause and the remedy */
};

/*
 * Sizes the longer loops to take about `cycles`. -EFAULT is described in `failure`, and not
 * reported. The rig must not move. Call rig_close even if it fails.
 */
int rig_open(struct rig *rig, const struct snippet *const *snippets, size_t count,
	     struct harness_options options, double cycles, struct rig_failure *failure);
void rig_close(struct rig *rig);

#endif
