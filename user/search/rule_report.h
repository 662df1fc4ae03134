/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run's log keeps of synthesis. */
#ifndef ORDO_SEARCH_RULE_REPORT_H
#define ORDO_SEARCH_RULE_REPORT_H

#include "run/records.h"
#include "synth/synthesis.h"

void rule_report_counts(const struct synthesis *synthesis, struct synthesis_record *record);
/* All but the gain, of a rule that some of the graph's `rewrites` have. */
void rule_report_describe(const struct graph *graph, const struct rewrites *rewrites,
			  const struct rule *rule, struct synthesised_rule *record);

#endif
