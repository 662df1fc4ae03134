/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Etreorder's job: one executable for each schedule of a function in a finished program. */
#ifndef ORDO_DRIVER_REWRITE_H
#define ORDO_DRIVER_REWRITE_H

#include "driver/input.h"
#include "sched/selection.h"

struct rewrite_options {
	const char *prefix; /* of the outputs' paths */
	struct selection_options selection;
	bool is_quiet, lists_ranks;
};

/* Refuses a file that is not linked. Call input_free even if it fails. */
int rewrite_open(const char *path, const struct input_options *options, struct input *input);
/* Writes PREFIX0, PREFIX1, ..., and the original as PREFIX-o, if the disk has room for all. */
int rewrite_write_all(struct space *space, const struct rewrite_options *options);

#endif
