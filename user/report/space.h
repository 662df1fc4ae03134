/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's blocks and their graphs. Text and dot come from the JSON, so stored runs have them
 * too. */
#ifndef ORDO_REPORT_SPACE_H
#define ORDO_REPORT_SPACE_H

#include <stdio.h>

#include "base/json.h"
#include "sched/space.h"

/* Blocks that `space` does not select are described from `others`; if that is NULL, not at all. */
json_t *space_to_json(const struct space *space, const struct space *others);
void space_print_text(const json_t *space, FILE *out);
/* One graph with the selected blocks; or, if `only` is not negative, with that one alone. */
void space_print_dot(const json_t *space, s64 only, FILE *out);

#endif
