/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs code that faults, hangs or needs special state under a backend, and judges what comes. */
#ifndef ORDO_DRIVER_DOCTOR_EXERCISES_H
#define ORDO_DRIVER_DOCTOR_EXERCISES_H

#include "driver/checks.h"

/* Takes each of `backends` that is available. `flags` are those of /proc/cpuinfo. */
void doctor_exercise(const struct checks *backends, int core, const char *flags,
		     struct checks *checks);

#endif
