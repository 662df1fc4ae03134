/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that was traced on a CPU, beside Linux's own counts, which show whether any was missed. */
#ifndef ORDO_TRACE_CENSUS_H
#define ORDO_TRACE_CENSUS_H

#include "trace/timeline.h"

struct census {
	int core;
	u64 traced[SOURCE_COUNT], nanoseconds[SOURCE_COUNT];
	s64 counted[SOURCE_COUNT]; /* by Linux; negative where it does not say */
};

void census_begin(struct census *census, int core);
void census_add(struct census *census, const struct timeline *timeline);
void census_end(struct census *census);

#endif
