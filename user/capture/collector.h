/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Profiles a program and captures calls, both in one run. A sample in a hot function whose turn has
 * come sets a breakpoint at its entry, so the thread's next call of it is captured.
 */
#ifndef ORDO_CAPTURE_COLLECTOR_H
#define ORDO_CAPTURE_COLLECTOR_H

#include "capture/recording_file.h"
#include "capture/tracee.h"

/* Every call in the result has been replayed. Call recording_free even if it fails. */
int collector_run(const struct tracee_options *options, struct recording *recording);

#endif
