/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording a program, and replaying a recording's calls. */
#ifndef ORDO_DRIVER_RECORD_H
#define ORDO_DRIVER_RECORD_H

#include "capture/collector.h"
#include "driver/input.h"

/* Both leave the recording for the caller to free, even if they fail. */
int record_job(const struct tracee_options *options, const char *path, struct recording *recording);
/* Fails if any call no longer gives what was recorded. */
int replay_job(const char *path, struct recording *recording);

/*
 * As input_open, for a hot function of a recording, in the file that it was run from. A NULL name
 * is the hottest function. The hottest block is the default. None of the program's memory is used.
 */
int record_open_input(const char *path, const char *name, struct input_options options,
		      struct input *input);

#endif
