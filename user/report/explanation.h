/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON of an analysis or a comparison, for people at a terminal. */
#ifndef ORDO_REPORT_EXPLANATION_H
#define ORDO_REPORT_EXPLANATION_H

#include "base/json.h"

void explanation_print_analysis(const json_t *analysis);
void explanation_print_comparison(const json_t *comparison);

#endif
