/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A contest's result as a record. */
#ifndef ORDO_CONTEST_RESULT_H
#define ORDO_CONTEST_RESULT_H

#include "contest/passes.h"
#include "run/ranking.h"

/* The fastest come first. `passes` is NULL unless they were searched. Free it with its schema. */
struct contest_record contest_describe(const struct contest *contest,
				       const struct passes_record *passes);
/*
 * Puts the record's costs on a run's scale, given what the contest found for that run's baseline,
 * and says how many of the run's schedules each contender beats.
 */
void contest_relate(struct contest_record *record, const struct ranking *ranking,
		    double baseline_cost);

#endif
