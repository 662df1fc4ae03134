/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instrument that times the untouched function under another regime, and verifies nothing. */
#ifndef ORDO_EXEC_PROBE_H
#define ORDO_EXEC_PROBE_H

#include "exec/instrument.h"
#include "exec/runner.h"

#define PROBE_ROTATES UINT32_MAX

struct probe {
	struct instrument instrument;
	struct runner *runner; /* with a backend */
	struct calibration calibration;
	u32 window; /* that is timed, or PROBE_ROTATES */
	u64 turn;
};

/* The calibration's calls and warm-up are those of its samples. It owns nothing. */
struct probe probe_make(struct runner *runner, struct calibration calibration, u32 window);

#endif
