/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the CPUs for several jobs. */
#ifndef ORDO_DRIVER_CORES_H
#define ORDO_DRIVER_CORES_H

#include <sched.h>

#include "base/base.h"

struct cores {
	int at[CPU_SETSIZE];
	size_t count;
};

/*
 * Lists one allowed CPU of each physical core, starting with `first`. Of a hybrid processor, only
 * cores of the same kind as that one count. `devices` is /sys/devices.
 */
void cores_list(const char *devices, const cpu_set_t *allowed, int first, struct cores *cores);
/* `jobs` of those that this process may use, or a report of how many there are. */
int cores_choose(int first, size_t jobs, struct cores *cores);

#endif
