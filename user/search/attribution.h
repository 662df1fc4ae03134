/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each rule and pipelining gave a winner, found by taking them out of it again. */
#ifndef ORDO_SEARCH_ATTRIBUTION_H
#define ORDO_SEARCH_ATTRIBUTION_H

#include "search/graph_search.h"

/* Takes about `seconds`. The verdict must have its gain. */
int attribution_report(struct graph_search *search, const struct version *version, double seconds,
		       struct verdict_record *verdict);

#endif
