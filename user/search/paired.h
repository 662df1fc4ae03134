/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paired comparisons: versions measured within a fraction of a millisecond of their reference. */
#ifndef ORDO_SEARCH_PAIRED_H
#define ORDO_SEARCH_PAIRED_H

#include "search/strategy.h"
#include "search/study.h"

/*
 * Gives each of up to COMPARED_MAX versions its cost over the reference's, from `repeats` samples;
 * infinity where they were all disturbed. It fails as sampler_run does.
 */
int paired_compare(struct sampler *sampler, const struct version *reference,
		   const struct version *const *versions, size_t count, u32 repeats, double *ratios,
		   struct failure *failure);
/*
 * The same for a choice that is made once, from the samples that fit in `seconds`. It goes by a
 * shared core's samples if there are too few of a quiet one, and reports a failure itself.
 */
int paired_decide(const struct study *study, const struct version *reference,
		  const struct version *const *versions, size_t count, double seconds,
		  double *ratios);

#endif
