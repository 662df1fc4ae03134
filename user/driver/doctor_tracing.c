// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_tracing.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target/machine.h"
#include "trace/tracer.h"

#define FAULTS 100

void doctor_check_tracing(int core, struct checks *checks)
{
	struct tracer *tracer = NULL;
	struct buffer why = { 0 };

	if (tracer_open(core, &tracer, &why))
		checks_add(checks, "tracing", HEALTH_WARNING, NULL, "%s", buffer_text(&why));
	else
		checks_add(checks, "tracing", HEALTH_OK, NULL, "the BPF program loads");
	tracer_close(tracer);
	buffer_free(&why);
}

/* Gives the ticks before and after them. */
static int take_faults(int core, u64 *start, u64 *end)
{
	volatile u8 *page;
	cpu_set_t allowed, one;

	CPU_ZERO(&one);
	CPU_SET(core, &one);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) ||
	    sched_setaffinity(0, sizeof(one), &one))
		return -errno;
	page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	*start = machine_ticks();
	for (int i = 0; i < FAULTS && page != MAP_FAILED; i++) {
		*page = 1;
		madvise((void *)page, getpagesize(), MADV_DONTNEED);
	}
	*end = machine_ticks();
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return page == MAP_FAILED ? -ENOMEM : munmap((void *)page, getpagesize());
}

static void count_fault(const struct span *span, void *count)
{
	*(int *)count += span->source == SOURCE_PAGE_FAULT;
}

void doctor_test_tracing(int core, struct checks *checks)
{
	struct tracer *tracer = NULL;
	struct buffer why = { 0 };
	u64 start = 0, end = 0;
	int seen = 0;

	if (tracer_open(core, &tracer, &why) || take_faults(core, &start, &end)) {
		checks_add(checks, "tracing", HEALTH_SKIPPED, NULL, "it cannot run here");
	} else {
		const struct timeline *timeline = tracer_collect(tracer);

		timeline_visit_hits(timeline, tracer_time_of(tracer, start),
				    tracer_time_of(tracer, end), count_fault, &seen);
		/* The clocks' error can put one at either end outside. */
		checks_add(checks, "tracing", seen >= FAULTS - 2 ? HEALTH_OK : HEALTH_FAILED, NULL,
			   "places %d page faults where %d were taken", seen, FAULTS);
	}
	tracer_close(tracer);
	buffer_free(&why);
}
