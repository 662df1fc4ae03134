/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hot lines of the source, with the instructions that the winner has gained and lost on each.
 */
#ifndef ORDO_DRIVER_EXPLAIN_LINES_H
#define ORDO_DRIVER_EXPLAIN_LINES_H

#include "driver/explain_source.h"

/* Fills the record's lines, and its note on them. Without a winner, its citations are empty. */
void lines_tabulate(const struct sources *sources, const struct run *run,
		    const struct citations *baseline, const struct citations *winner,
		    struct explanation_record *record);

#endif
