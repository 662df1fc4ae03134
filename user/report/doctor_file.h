/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo doctor` found, as a file that can be sent to strangers. */
#ifndef ORDO_REPORT_DOCTOR_FILE_H
#define ORDO_REPORT_DOCTOR_FILE_H

#include <stdio.h>

#include "driver/doctor.h"

/* As JSON, without the names of the host and the user, or the folders that might hold them. */
void diagnosis_write_anonymously(const struct diagnosis *diagnosis, const char *version,
				 FILE *file);

#endif
