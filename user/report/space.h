/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's blocks and their graphs. */
#ifndef ORDO_REPORT_SPACE_H
#define ORDO_REPORT_SPACE_H

#include <stdio.h>

#include "run/records.h"
#include "sched/space.h"

/* Blocks that `space` does not select are described from `others`; if that is NULL, not at all. */
void space_print_json(const struct space *space, const struct space *others);
void space_print_text(const struct space *space, const struct space *others);
/* One graph with the selected blocks; or, if `only` is not negative, with that one alone. */
void space_print_dot(const struct space_record *space, s64 only, FILE *out);
void space_print_selected_dot(const struct space *space);

#endif
