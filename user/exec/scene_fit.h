/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding which captured calls a build of their function replays, and how to time it on them. */
#ifndef ORDO_EXEC_SCENE_FIT_H
#define ORDO_EXEC_SCENE_FIT_H

#include "exec/backend.h"
#include "exec/workload.h"

/*
 * Fits the workload's scene, unless that has been done, and makes the workload rotate through the
 * calls that a search may see.
 */
int scene_fit(struct workload *workload, const struct backend_options *options);

#endif
