/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the stub's output to an instrument's readings. */
#ifndef ORDO_EXEC_READINGS_H
#define ORDO_EXEC_READINGS_H

#include "exec/instrument.h"
#include "target/stub.h"

/* Adds a row with the cost that its ticks give, and zeros for its counts. */
struct reading *readings_add(struct readings *readings, const struct calibration *calibration,
			     const struct stub_output *output);
/* Accounts for one pass of a row: its span, its time, and whether it was interrupted. */
void readings_note_pass(struct readings *readings, size_t row,
			const struct calibration *calibration, const struct stub_output *output);
void readings_clear(struct readings *readings);
void readings_free(struct readings *readings);

#endif
