/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a kernel whose counts are known under each backend. */
#ifndef ORDO_DRIVER_DOCTOR_BACKENDS_H
#define ORDO_DRIVER_DOCTOR_BACKENDS_H

#include "driver/checks.h"

/* Opens each backend, and tests the counters of those that have any. */
int doctor_check_backends(int core, struct checks *backends, struct checks *self_test);
/* Counts each portable event under those that have counters. */
int doctor_count_events(int core, struct checks *checks);

#endif
