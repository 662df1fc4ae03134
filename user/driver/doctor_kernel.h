/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel that `ordo doctor` brings along, ready to be run. */
#ifndef ORDO_DRIVER_DOCTOR_KERNEL_H
#define ORDO_DRIVER_DOCTOR_KERNEL_H

#include "exec/version.h"
#include "exec/workload.h"

struct test_kernel {
	struct program program;
	struct version version;
	struct workload workload;
	int core;
};

/* From the body of a function that returns an integer. Call test_kernel_free even if it fails. */
int test_kernel_make(struct test_kernel *kernel, const char *assembly, int core);
void test_kernel_free(struct test_kernel *kernel);

#endif
