/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The harness's own access to its backend, below variants and samples. */
#ifndef ORDO_EXEC_JOBS_H
#define ORDO_EXEC_JOBS_H

#include "exec/harness.h"

/* Adds a job that follows the patches added since the last one. */
void jobs_add(struct harness *harness, struct stub_input input, bool wants_digest);
/* Runs the batch. -EFAULT is described in `fault`, and not reported. */
int jobs_run(struct harness *harness, struct fault *fault);
/* Of a job that has run, until the batch is cleared. */
struct stub_output jobs_output(const struct harness *harness, size_t job);
struct outcome jobs_outcome(const struct harness *harness, size_t job);
/* Forgets the results and takes back the variants' patches, so that the batch can run again. */
int jobs_rewind(struct harness *harness, struct fault *fault);
void jobs_clear(struct harness *harness);

/* Fills the harness's calibration, using the untouched function. */
int calibrate(struct harness *harness, struct fault *fault);

/* The library function or missing symbol that a fault lies in, or NULL. */
const struct import *fault_import(const struct linked *linked, const struct fault *fault);
/* Appends a phrase such as "crashed: divide error at f+0x3 (idivq %rcx)", and a remedy. */
void fault_describe(const struct harness *harness, const struct fault *fault, struct buffer *text);

#endif
