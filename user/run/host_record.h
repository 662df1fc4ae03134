/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run records of its machine. */
#ifndef ORDO_RUN_HOST_RECORD_H
#define ORDO_RUN_HOST_RECORD_H

#include "base/schema.h"

/* The CPU, the kernel, and the settings that make one core noisy or quiet. */
struct host {
	char *name, *kernel, *cpu;
	u32 family, model;
	bool hypervisor;
	u32 core;
	char *siblings, *governor, *boost, *no_turbo, *isolated, *load; /* NULL if unknown */
};

const struct schema *host_schema(void);

/* The caller frees it with its schema. */
struct host host_read(int core);

#endif
