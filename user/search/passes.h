/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Searching for the sequence of LLVM passes that makes a contest's kernel fastest. */
#ifndef ORDO_SEARCH_PASSES_H
#define ORDO_SEARCH_PASSES_H

#include "search/contest.h"
#include "search/strategy.h"

struct passes_result {
	const char *strategy;
	char *pipeline; /* the caller frees it */
	u64 pipelines;	/* different ones that were tried */
	u64 lost;	/* of those, the ones on which LLVM failed, crashed or hung */
	u64 objects;	/* different ones that the rest gave */
	u64 rejected;	/* of those, the ones that were wrong, crashed or hung */
	u64 measured;	/* times that an object was measured in the search */
	double seconds;
};

/*
 * Starts from default<O3>, and ends at about `deadline` with a pipeline that needs each of its
 * passes. The search's own figures are biased, so it gives none: enter the result in the contest.
 */
int passes_search(struct contest *contest, const struct strategy *strategy, double deadline,
		  struct passes_result *result);

#endif
