/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of 'ordo doctor'. Each appends its findings to a JSON array. */
#ifndef ORDO_CLI_DOCTOR_H
#define ORDO_CLI_DOCTOR_H

#include "base/json.h"

enum health {
	HEALTH_OK,
	HEALTH_WARNING, /* measurements are noisier or poorer than they could be */
	HEALTH_SKIPPED,
	HEALTH_FAILED /* measurements would be wrong */
};

/* `remedy` may be NULL. */
void doctor_add(json_t *findings, const char *name, enum health health, const char *remedy,
		const char *format, ...) PRINTF_LIKE(5, 6);

/* `root` stands for the folder that holds /sys and /proc. */
void doctor_check_host(const char *root, int core, json_t *findings);
/* Opens each backend, and tests the counters of those that have any. */
int doctor_check_backends(int core, json_t *backends, json_t *self_test);

#endif
