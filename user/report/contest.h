/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A contest's result as a record, which is also its JSON, and as a table. */
#ifndef ORDO_REPORT_CONTEST_H
#define ORDO_REPORT_CONTEST_H

#include "analyze/summary.h"
#include "search/passes.h"

/* `passes` is NULL unless they were searched. */
json_t *contest_to_json(const struct contest *contest, const struct passes_result *passes);
/*
 * Puts the record's costs on a run's scale, given what the contest found for that run's baseline,
 * and says how many of the run's schedules each contender beats.
 */
void contest_relate(json_t *record, const struct ranking *ranking, double baseline_cost);
void contest_print(const json_t *record);

#endif
