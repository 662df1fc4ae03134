/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What 'ordo noise' prints for people. */
#ifndef ORDO_REPORT_NOISE_H
#define ORDO_REPORT_NOISE_H

#include "base/json.h"

/* Takes the result of noise_survey. */
void noise_print(const json_t *survey);

#endif
