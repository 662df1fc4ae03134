/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine that a run is taken on. */
#ifndef ORDO_BASE_HOST_H
#define ORDO_BASE_HOST_H

#include "base/schema.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define PMU_FOLDER "/sys/bus/event_source/devices"

struct processor {
	bool is_amd, has_hypervisor;
	u32 family, model;
};

/* The CPU, the kernel, and the settings that make one core noisy or quiet. */
struct host {
	char *name, *kernel, *cpu;
	u32 family, model;
	bool hypervisor;
	u32 core;
	char *siblings, *governor, *boost, *no_turbo, *isolated, *load; /* NULL if unknown */
};

const struct schema *host_schema(void);

struct processor host_processor(void);
/* The caller frees it with its schema. */
struct host host_read(int core);
/* Checks the core that the user named, or with a negative one, chooses. */
int host_choose_core(s64 wanted, int *core);
/* The first line of a small file, without its newline; NULL if unreadable. The caller frees it. */
char *host_read_line(const char *path);
/* Whether a list of CPUs such as "0-3,8", which may be NULL, has that one. */
bool host_list_has(const char *list, int core);
/* Whether Linux has found hardware counters. */
bool host_has_pmu(void);
/* Another hardware thread of the same physical core, or -1. */
int host_sibling(int core);

#endif
