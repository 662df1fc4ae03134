/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings that make a core noisy. */
#ifndef ORDO_DRIVER_DOCTOR_HOST_H
#define ORDO_DRIVER_DOCTOR_HOST_H

#include "driver/checks.h"

/* `root` stands for the folder that holds /sys and /proc. */
void doctor_check_host(const char *root, int core, struct checks *checks);

#endif
