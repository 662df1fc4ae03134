/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a search's instructions came from the input's, so that a run can make them again. */
#ifndef ORDO_SEARCH_LINEAGE_H
#define ORDO_SEARCH_LINEAGE_H

#include "search/study.h"

#define REWRITE_PIPELINE "pipeline"

/* Each step has the orders and registers that it started from. A version has the first few. */
struct lineage {
	VEC(struct rewrite_record) steps;
};

/*
 * Applies a peephole rule at some places, which fall, or a pipelining at one cut. It becomes the
 * step after `from`'s, in place of any others. Returns false, with nothing made, if it does not
 * fit.
 */
bool lineage_rewrite(struct lineage *lineage, const struct study *study, const struct version *from,
		     const struct rewrite_record *rewrite, struct version *to);
/* The places where a rewrite was applied on the way to a version. */
u64 lineage_count(const struct lineage *lineage, const struct version *version,
		  const char *rewrite);

int lineage_log(const struct lineage *lineage, const struct study *study,
		const struct version *version);
/* Repeats the stored steps for as long as each passes the checks that it passed the first time. */
struct version lineage_restore(struct lineage *lineage, const struct study *study,
			       const struct checkpoint_record *checkpoint);
void lineage_free(struct lineage *lineage);

#endif
