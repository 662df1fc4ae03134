/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What tracing saw during a batch of samples. */
#ifndef ORDO_TIMING_TRACE_NOTES_H
#define ORDO_TIMING_TRACE_NOTES_H

#include "base/base.h"

struct trace_hit {
	u32 row; /* of the sample in its batch */
	char *source;
	s64 after_ns; /* from the sample's start */
	u64 ns;
};

struct trace_notes {
	bool is_traced;
	VEC(struct trace_hit) hits;
	u64 lost_events;
};

#endif
