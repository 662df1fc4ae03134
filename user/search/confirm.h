/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The claim. A winner is measured afresh, in new processes with other memory layouts, against the
 * baseline at each of its placements and beside a control that is the baseline once more.
 */
#ifndef ORDO_SEARCH_CONFIRM_H
#define ORDO_SEARCH_CONFIRM_H

#include "search/study.h"

struct verdict {
	double gain, gain_low, gain_high; /* a 99% interval, widened by the control's own "gain" */
	double control;
	double placement_gain; /* of the baseline's best placement over its worst */
	bool improved, too_noisy;
	u32 baseline_placement;
	bool was_quiet; /* in enough of the processes that the others could be left out */
};

/* Takes about `seconds`, plus what starting the processes takes. Also verifies on other inputs. */
int confirm_winner(struct study *study, const struct function *winner, u32 placement,
		   double seconds, struct verdict *verdict);
/* How long that may really take, with starting the processes and some retakes. */
double confirm_foresee_seconds(struct study *study, double seconds);
/*
 * Logs the verdict with further `members` (taken over), and the object to ship: the winner if it
 * is an improvement, or else the baseline.
 */
int confirm_record(struct study *study, const struct function *winner, u32 placement,
		   const struct verdict *verdict, json_t *members);

#endif
