/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The performance monitoring unit of one core, and the names that mean the same on every unit. */
#ifndef ORDO_PMU_PMU_H
#define ORDO_PMU_PMU_H

#include "base/base.h"

/* A row of a table that ends with an empty one. Rows that share a column are added up. */
struct portable_event {
	const char *name;
	const char *native; /* a libpfm4 name or a raw code */
	const char *column; /* NULL means the name */
	bool must_count;
};

struct microarchitecture {
	const char *name;
	const char *pfm_name; /* NULL if libpfm4 4.13 does not know it */
	bool is_amd;
	const struct portable_event *tables[4]; /* searched in order, up to the first NULL */
	const char *ports_note;			/* what "ports" stands for, if not for ports */
};

struct pmu {
	const struct microarchitecture *microarchitecture; /* never NULL */
	u32 type;					   /* of its raw events, for perf */
	bool is_hybrid;
	bool is_whole_machines; /* every core of the running machine has one like it */
};

struct pmu pmu_of_core(int core);
/* The same, given Linux's folder of units and what the performance cores are. */
struct pmu pmu_find(const char *folder, const struct microarchitecture *performance, int core);
/* From CPUID's vendor, family and model. Never NULL. */
const struct microarchitecture *pmu_identify(bool is_amd, u32 family, u32 model);
/* Whether it has more names than Linux's generic ones. */
bool pmu_is_known(const struct microarchitecture *microarchitecture);

#endif
