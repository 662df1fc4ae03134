/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What works on this machine, what makes it noisy, and what would help. */
#ifndef ORDO_DRIVER_DOCTOR_H
#define ORDO_DRIVER_DOCTOR_H

#include "base/host.h"
#include "driver/checks.h"
#include "run/host_record.h"

struct diagnosis {
	struct host host;
	struct checks backends, checks, self_test;

	bool is_thorough;
	struct checks hardware;
	struct text_map facts;
};

const struct schema *diagnosis_schema(void);

/*
 * `root` stands for the folder that holds /sys and /proc. Even a failure leaves a diagnosis, which
 * the caller frees with its schema.
 */
int doctor_examine(const char *root, int core, struct diagnosis *diagnosis);
/* Goes on with every test that needs real hardware. */
int doctor_test_hardware(struct diagnosis *diagnosis);
/* Fails if the counters gave wrong counts, or the hardware a wrong answer. */
int doctor_judge(const struct diagnosis *diagnosis);

#endif
