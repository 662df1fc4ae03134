/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one unit of each of some snippets costs, with all overhead removed. */
#ifndef ORDO_TIMING_SNIPPET_COSTS_H
#define ORDO_TIMING_SNIPPET_COSTS_H

#include "exec/rig.h"
#include "timing/sample.h"

struct snippet_effort {
	double cycles; /* of a sample */
	u32 layouts;   /* with one, intervals are infinite */
	u32 samples;   /* of each loop in each layout, if they fit `seconds` */
	double seconds;
	double deadline; /* until which it waits for a quiet core */
};

/* Figures are NaN if Ctrl-C came too early. */
struct snippet_cost {
	struct interval cycles;
	struct interval events[EVENTS_MAX];
};

struct snippet_costs {
	struct snippet_cost *of; /* by snippet */
	struct words events;
	const char *backend, *unit;
	enum core_state state; /* that the figures are from */
	u64 samples;
	struct rig_failure failure; /* after -EFAULT, which is not reported */
};

/* Call snippet_costs_free even if it fails. */
int snippet_costs_measure(const struct snippet *const *snippets, size_t count,
			  const struct harness_options *options, struct snippet_effort effort,
			  struct snippet_costs *costs);
void snippet_costs_free(struct snippet_costs *costs);

#endif
