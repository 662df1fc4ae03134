/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two builds of a source came to the same code and data, however their files differ. */
#ifndef ORDO_RUN_SAME_CODE_H
#define ORDO_RUN_SAME_CODE_H

#include "object/object.h"

/*
 * `stored` may keep in one section what `built` has in several, and may pad with other no-ops.
 * What the IR said of each function's parameters and accesses must agree too.
 */
bool same_code_in(const struct program *stored, const struct program *built);

#endif
