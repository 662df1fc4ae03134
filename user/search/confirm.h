/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The claim. A winner is verified on other inputs, and then measured afresh on the study's testbed,
 * against the baseline at each of its placements and beside a control, which is the baseline again.
 */
#ifndef ORDO_SEARCH_CONFIRM_H
#define ORDO_SEARCH_CONFIRM_H

#include "search/verdict.h"

struct confirmation {
	double seconds; /* of sampling */
	u32 layouts;
	u32 placements;	  /* of the baseline, from the best on */
	u32 stimuli;	  /* for verifying */
	bool is_required; /* Ctrl-C makes it brief, but leaves it all its layouts */
};

/* One that samples for `seconds`; or, if samples are long, the most that fits `most_seconds`. */
struct confirmation confirmation_plan(const struct study *study, double seconds,
				      double most_seconds);
/* How long it will really take. Finding out builds the baseline's programs, which then wait. */
double confirmation_foresee(const struct study *study, const struct confirmation *confirmation);

/*
 * `quiet_gain` is what the search saw on a quiet core, or NaN. Call verdict_free even if it fails.
 * Ctrl-C cuts it short, and may leave a verdict without figures.
 */
int confirm(struct study *study, const struct confirmation *confirmation,
	    const struct version *winner, double quiet_gain, struct verdict *verdict);

#endif
