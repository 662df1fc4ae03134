/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo doctor` found, for people at a terminal. */
#ifndef ORDO_REPORT_DOCTOR_H
#define ORDO_REPORT_DOCTOR_H

#include "driver/doctor.h"

void diagnosis_print(const struct diagnosis *diagnosis);

#endif
