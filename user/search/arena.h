/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paired comparisons: variants measured within a fraction of a millisecond of their reference. */
#ifndef ORDO_SEARCH_ARENA_H
#define ORDO_SEARCH_ARENA_H

#include "search/study.h"

/* Counts of samples. */
struct weather {
	u64 taken, quiet, uninterrupted;
};

/* Set `study`, and leave the rest zero. */
struct arena {
	struct study *study;
	struct weather weather;
	u64 measured; /* variants so far */
	VEC(double) costs;
};

/*
 * Gives each variant its cost over the reference's, from `repeats` samples; infinity where they
 * were all disturbed. -EFAULT and -EILSEQ come from harness_run unreported; the failure's subject
 * is then the variant's index, or `count` for the reference.
 */
int arena_compare(struct arena *arena, struct variant reference, const struct variant *variants,
		  size_t count, u32 repeats, double *ratios);
void arena_free(struct arena *arena);

#endif
