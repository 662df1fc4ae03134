/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the BPF program works on this kernel. */
#ifndef ORDO_DRIVER_DOCTOR_TRACING_H
#define ORDO_DRIVER_DOCTOR_TRACING_H

#include "driver/checks.h"

/* Loads it. */
void doctor_check_tracing(int core, struct checks *checks);
/* Takes page faults on the core, and expects it to see them. */
void doctor_test_tracing(int core, struct checks *checks);

#endif
