/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a confirmation's samples allow ordo to say, and to ship. */
#ifndef ORDO_SEARCH_VERDICT_H
#define ORDO_SEARCH_VERDICT_H

#include "search/study.h"
#include "timing/replication.h"

/* The entrants of a confirmation. */
enum {
	VERDICT_WINNER,
	VERDICT_CONTROL,
	VERDICT_FIRST_BASELINE
};

struct verdict {
	struct verdict_record record;
	enum core_state state; /* that its headline is for */
	size_t rival;	       /* the baseline's placement that did best */

	/* For verdict_log, if the winner was made from another start than the baseline. */
	const struct study *origin;
	const char *against;
};

/* Fills all but what only a search knows, such as the rank. */
void verdict_reach(const struct study *study, const struct replication *replication,
		   const struct version *winner, double quiet_gain, struct verdict *verdict);
/* Whether a resumed run gives up its earlier verdict for a later one. */
bool verdict_supersedes(const struct verdict_record *later, const struct verdict_record *earlier);
/*
 * Logs it with the object to ship: the winner if it is an improvement, or else the baseline. But a
 * resumed run keeps its confirmed winner until another is confirmed that is as good.
 */
int verdict_log(const struct study *study, const struct version *winner, struct verdict *verdict);
/* Accepts all zeros. */
void verdict_free(struct verdict *verdict);

#endif
