/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From what a run works with to the records that describe it, and back. */
#ifndef ORDO_RUN_DESCRIBE_H
#define ORDO_RUN_DESCRIBE_H

#include "exec/harness.h"
#include "run/records.h"
#include "sched/space.h"

/* The caller frees each record with its schema. */

/* Blocks that `space` does not select are described from `others`; if that is NULL, not at all. */
struct space_record describe_space(const struct space *space, const struct space *others);
struct calibration_record describe_calibration(const struct harness *harness,
					       const struct workload *workload);
/* The text of a block's instructions. */
struct words describe_block(const struct function *function, u32 block);

/* For going on with a stored run. The times of new samples count on from `seconds`. */
struct calibration calibration_from_record(const struct calibration_record *record, double seconds);
struct rotation rotation_from_record(const struct calibration_record *record);

#endif
