// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "counters.h"

/*
 * Counters wrap at 48 bits, or at 40 on the oldest processors. None can advance by 2^40 in a
 * window, so the narrower mask gives the right difference on all of them.
 */
#define DIFFERENCE_MASK GENMASK_ULL(39, 0)

/* As docs/protocol.md lays it out in the payload's memory. */
struct table {
	u64 count;
	struct {
		u64 selector, difference;
	} entries[ORDO_MAX_COUNTERS];
};
static_assert(sizeof(struct table) == ORDO_COUNTER_TABLE_SIZE);

/* "cpu", or one of a hybrid's "cpu_core" and "cpu_atom". rdpmc reaches no other. */
static bool is_core_pmu(const struct pmu *pmu)
{
	return pmu->task_ctx_nr == perf_hw_context && pmu->name && strstarts(pmu->name, "cpu");
}

static struct perf_event *create_event(const struct ordo_event *wanted, unsigned int core)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = wanted->type,
		.config = wanted->config,
		.config1 = wanted->config1,
		.disabled = 1,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct perf_event *event;

	if (wanted->type == PERF_TYPE_SOFTWARE || wanted->type == PERF_TYPE_TRACEPOINT ||
	    wanted->type == PERF_TYPE_BREAKPOINT)
		return ERR_PTR(-EOPNOTSUPP);
	event = perf_event_create_kernel_counter(&attributes, core, NULL, NULL, NULL);
	if (IS_ERR(event))
		return event;
	if (!is_core_pmu(event->pmu)) {
		perf_event_release_kernel(event);
		return ERR_PTR(-EOPNOTSUPP);
	}
	perf_event_enable(event);
	return event;
}

int ordo_counters_reserve(struct ordo_counters *counters, const struct ordo_run *run,
			  struct ordo_why *why)
{
	while (counters->held < run->event_count) {
		struct perf_event *event = create_event(&run->events[counters->held], run->core);

		if (IS_ERR(event)) {
			why->perf_errno = -PTR_ERR(event);
			return ordo_refuse(why, ENODATA, "perf refuses event %u on core %u: %pe",
					   counters->held, run->core, event);
		}
		counters->events[counters->held++] = event;
	}
	return 0;
}

void ordo_counters_release(struct ordo_counters *counters)
{
	while (counters->held)
		perf_event_release_kernel(counters->events[--counters->held]);
}

bool ordo_counters_publish(const struct ordo_counters *counters, struct ordo_space *space)
{
	struct table table = { .count = counters->held };

	lockdep_assert_irqs_disabled();
	for (unsigned int i = 0; i < counters->held; i++) {
		const struct perf_event *event = counters->events[i];

		if (event->state != PERF_EVENT_STATE_ACTIVE || event->oncpu != smp_processor_id() ||
		    (event->hw.state & PERF_HES_STOPPED))
			return false;
		table.entries[i].selector = (u32)event->hw.event_base_rdpmc;
	}
	if (space->layout.counter_table)
		ordo_space_write(space, space->layout.counter_table, &table, sizeof(table));
	return true;
}

void ordo_counters_put(const struct ordo_counters *counters, const struct ordo_space *space,
		       struct ordo_writer *reply)
{
	struct table table;

	ordo_space_read(space, space->layout.counter_table, &table, sizeof(table));
	ordo_put_array(reply, counters->held);
	for (unsigned int i = 0; i < counters->held; i++)
		ordo_put_uint(reply, table.entries[i].difference & DIFFERENCE_MASK);
}
