/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine that a run is taken on. */
#ifndef ORDO_MEASURE_HOST_H
#define ORDO_MEASURE_HOST_H

#include "base/json.h"

/* The CPU, the kernel, and the settings that make `core` noisy or quiet. */
json_t *host_describe(int core);
/* Checks the core that the user named, or with a negative one, chooses. */
int host_choose_core(s64 wanted, int *core);
/* The first line of a small file, without its newline; NULL if unreadable. The caller frees it. */
char *host_read_line(const char *path);

#endif
