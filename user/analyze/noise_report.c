// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/noise_report.h"

#include "base/schema_table.h"

static SCHEMA(event_range, FIELD(name), FIELD(least), FIELD(median), FIELD(most));
static SCHEMA(agreement, FIELD(kmod, WHEN(has_kmod)), FIELD(perf, WHEN(has_perf)),
	      FIELD(tsc, WHEN(has_tsc)));
static SCHEMA(noise, FIELD(spread), FIELD(tail), FIELD(worst), FIELD(resolution));
static SCHEMA(culprit, FIELD(source), FIELD(samples), FIELD(seconds));
static SCHEMA(backend_noise, FIELD(name), FIELD(available), FIELD(samples), FIELD(interrupted),
	      FIELD(why, OPTIONAL), STRUCTS(events, event_range, WHEN(available)),
	      FIELD(unit, WHEN(available)), FIELD(calls, WHEN(available)),
	      FIELD(slow, WHEN(available)), FIELD(unwatched, WHEN(available)),
	      FIELD(retaken, WHEN(available)), STRUCT(noise, noise, INLINE, WHEN(available)),
	      STRUCT(agreement, agreement, WHEN(available)),
	      STRUCTS(causes, culprit, WHEN(is_traced)), FIELD(unexplained, WHEN(is_traced)));
static SCHEMA(source_count, FIELD(source), FIELD(traced), FIELD(seconds), FIELD(counted, WHOLE));
static SCHEMA(trace_report, FIELD(available), FIELD(why, OPTIONAL), FIELD(lost, WHEN(available)),
	      STRUCTS(sources, source_count, WHEN(available)));
SCHEMA(noise_report, FIELD(function), FIELD(core), FIELD(schedules), FIELD(rounds),
       STRUCTS(backends, backend_noise), STRUCT(trace, trace_report));

void agreement_set(struct agreement *agreement, const char *backend, double tau)
{
	bool is_kmod = equals(backend, "kmod"), is_perf = equals(backend, "perf");

	*(is_kmod   ? &agreement->has_kmod
	  : is_perf ? &agreement->has_perf
		    : &agreement->has_tsc) = true;
	*(is_kmod ? &agreement->kmod : is_perf ? &agreement->perf : &agreement->tsc) = tau;
}

double agreement_with(const struct agreement *agreement, const char *backend)
{
	return equals(backend, "kmod")	 ? agreement->kmod
	       : equals(backend, "perf") ? agreement->perf
					 : agreement->tsc;
}
