// SPDX-License-Identifier: GPL-2.0
/* Loads CPU 1 with timer interrupts and IPIs, from CPU 0, until it is killed. */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD_MICROSECONDS 4000

int main(void)
{
	/* A sampling clock keeps a timer going on its CPU, and reading it from another takes an
	 * IPI. */
	struct perf_event_attr clock = { .size = sizeof(clock),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = PERIOD_MICROSECONDS * 1000ULL };
	int fd = (int)syscall(SYS_perf_event_open, &clock, -1, 1, -1, 0);
	unsigned long long count;
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	while (!sched_setaffinity(0, sizeof(first), &first) && read(fd, &count, sizeof(count)) > 0)
		usleep(PERIOD_MICROSECONDS);
	perror("interrupter");
	return 1;
}
