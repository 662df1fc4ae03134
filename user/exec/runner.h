/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A workload linked into an image and prepared, and a batch of jobs for a backend to run in it. */
#ifndef ORDO_EXEC_RUNNER_H
#define ORDO_EXEC_RUNNER_H

#include "exec/outcome.h"
#include "exec/slot.h"
#include "exec/workload.h"

struct runner_options {
	u64 layout_seed;
	struct stimulus stimulus;
	double timeout;	   /* for one sample */
	bool shows_output; /* of `prepare` */
};

struct runner {
	const struct workload *workload;
	struct object *data;
	struct transplant transplant; /* of a scene */
	struct linked linked;
	struct slot slot;
	struct backend *backend; /* NULL until one is opened on the image; closed with the runner */

	struct batch batch;
	struct batch undo;	 /* of its patches, where it runs in several passes */
	struct stub_input input; /* as the jobs so far leave it */
};

/*
 * -EFAULT means that a constructor or `prepare` failed: it is described in `fault`, and not
 * reported. Nor is -EALREADY: there is no data to perturb. Call runner_free even if it fails.
 */
int runner_load(struct runner *runner, const struct workload *workload,
		const struct runner_options *options, struct fault *fault);
void runner_free(struct runner *runner);
/* What to blame for a fault in runner_load. */
const char *runner_name_set_up(const struct runner *runner);

/* Makes later jobs run that version, and not the program's own code. */
void runner_install(struct runner *runner, const struct version *version);
void runner_add(struct runner *runner, struct stub_input input, bool wants_digest);
/* Runs the batch. -EFAULT is described in `fault`, and not reported. */
int runner_run(struct runner *runner, struct fault *fault);
/* Of a job that has run, until the batch is cleared. */
struct stub_output runner_output(const struct runner *runner, size_t job);
struct outcome runner_outcome(const struct runner *runner, size_t job);
/* Forgets the results and takes back the versions' patches, so that the batch can run again. */
int runner_rewind(struct runner *runner, struct fault *fault);
void runner_clear(struct runner *runner);

#endif
