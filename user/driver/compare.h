/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the folders of several runs to their comparison. */
#ifndef ORDO_DRIVER_COMPARE_H
#define ORDO_DRIVER_COMPARE_H

#include "analyze/comparison.h"

struct compared_runs {
	struct profiles profiles;
	struct comparison comparison; /* which borrows from them */
};

/* Of at most MOST_RUNS. Call compare_close even if it fails. */
int compare_open(const struct words *folders, struct compared_runs *runs);
void compare_close(struct compared_runs *runs);

#endif
