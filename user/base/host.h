/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Linux says of this machine's cores. */
#ifndef ORDO_BASE_HOST_H
#define ORDO_BASE_HOST_H

#include "base/base.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define PMU_FOLDER "/sys/bus/event_source/devices"

/* Checks the core that the user named, or with a negative one, chooses. */
int host_choose_core(s64 wanted, int *core);
/* The first line of a small file, without its newline; NULL if unreadable. The caller frees it. */
char *host_read_line(const char *path);
/* The same for a file in a core's folder. */
char *host_read_core_setting(int core, const char *file);
/* Whether a list of CPUs such as "0-3,8", which may be NULL, has that one. */
bool host_list_has(const char *list, int core);
/* Whether Linux has found hardware counters. */
bool host_has_pmu(void);
/* Another hardware thread of the same physical core, or -1. */
int host_sibling(int core);

#endif
