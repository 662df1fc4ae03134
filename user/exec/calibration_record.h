/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A harness's calibration as a run stores it. */
#ifndef ORDO_EXEC_CALIBRATION_RECORD_H
#define ORDO_EXEC_CALIBRATION_RECORD_H

#include "base/json.h"
#include "exec/harness.h"

/* With the backend, the unit and the names of the events. */
json_t *calibration_to_json(const struct harness *harness);
/* For going on with a stored run. The times of new samples count on from `seconds`. */
struct calibration calibration_from_json(const json_t *record, double seconds);

#endif
