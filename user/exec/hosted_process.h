/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A linked program that is running, as an instrument. */
#ifndef ORDO_EXEC_HOSTED_PROCESS_H
#define ORDO_EXEC_HOSTED_PROCESS_H

#include "exec/backend.h"
#include "exec/hosted_build.h"
#include "exec/instrument.h"
#include "exec/outcome.h"

struct hosted_process;

/* Borrows all. Whatever goes wrong shows at the first sample. */
struct hosted_process *hosted_process_start(struct hosted_program program,
					    const struct workload *workload,
					    const struct calibration *calibration,
					    const struct backend_options *options);
void hosted_process_stop(struct hosted_process *process);

/* Waits until it is prepared. Returns the seconds since its start, or infinity if it failed. */
double hosted_process_await(struct hosted_process *process);
/* Takes the sample that is the same in every process. -EFAULT is explained in `why`. */
int hosted_process_try(struct hosted_process *process, struct outcome *outcome, struct buffer *why);
/* It ignores which version a request names. The seed places the stack. */
struct instrument *hosted_process_instrument(struct hosted_process *process, u64 layout_seed);

#endif
