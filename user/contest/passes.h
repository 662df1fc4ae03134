/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Searching for the sequence of LLVM passes that makes a contest's kernel fastest. */
#ifndef ORDO_CONTEST_PASSES_H
#define ORDO_CONTEST_PASSES_H

#include "contest/contest.h"
#include "run/records.h"
#include "search/strategy.h"

/*
 * Starts from default<O3>, and ends at about `deadline` with a pipeline that needs each of its
 * passes. The search's own figures are biased, so it gives none: enter the result in the contest.
 */
int passes_search(struct contest *contest, const struct strategy *strategy, double deadline,
		  struct passes_record *result);

#endif
