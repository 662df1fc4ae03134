/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording a program, and replaying a recording's calls. */
#ifndef ORDO_DRIVER_RECORD_H
#define ORDO_DRIVER_RECORD_H

#include "capture/collector.h"

/* Both leave the recording for the caller to free, even if they fail. */
int record_job(const struct tracee_options *options, const char *path, struct recording *recording);
/* Fails if any call no longer gives what was recorded. */
int replay_job(const char *path, struct recording *recording);

#endif
