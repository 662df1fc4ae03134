// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/profile.h"

#include <sys/mman.h>
#include <time.h>

#include "exec/sandbox.h"
#include "target/machine.h"

#define INTERVAL_NANOSECONDS 50000
#define ENOUGH_HITS 300
#define FEWEST_HITS 10
#define MOST_SECONDS 0.1

/* Shared with the child. */
struct hits {
	timer_t timer;
	u64 start, size;
	volatile u32 total;
	u32 by_offset[];
};

struct profiler {
	struct harness *harness;
	struct hits *hits;
	struct snapshot snapshot;
};

/* One shot at a time, so that the code gets on however slow signals are. */
static void arm(const struct hits *hits)
{
	timer_settime(hits->timer, 0,
		      &(struct itimerspec){ .it_value.tv_nsec = INTERVAL_NANOSECONDS }, NULL);
}

static void on_timer(int number, siginfo_t *info, void *context)
{
	struct hits *hits = info->si_value.sival_ptr;
	u64 offset = machine_read_trap(info, context).instruction - hits->start;

	if (offset < hits->size) {
		hits->by_offset[offset]++;
		hits->total++;
	}
	arm(hits);
}

static void serve(struct sandbox *sandbox, void *context)
{
	struct profiler *profiler = context;
	const struct runner *runner = harness_runner(profiler->harness);
	struct stub_input input = { .calls = harness_calibration(profiler->harness)->calls };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGPROF,
				  .sigev_value.sival_ptr = profiler->hits };
	double deadline = seconds_now() + MOST_SECONDS;

	sigaction(SIGPROF,
		  &(struct sigaction){ .sa_sigaction = on_timer,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART },
		  NULL);
	if (timer_create(CLOCK_MONOTONIC, &event, &profiler->hits->timer))
		return;
	arm(profiler->hits);
	for (u64 turn = 0; profiler->hits->total < ENOUGH_HITS && seconds_now() < deadline;
	     turn++) {
		snapshot_restore(&profiler->snapshot);
		workload_choose_windows(runner->workload, turn, &input);
		*(struct stub_input *)image_pointer(runner->linked.stub_input) = input;
		sandbox_call(sandbox, sandbox->image->entry);
	}
}

static void share_out(const struct hits *hits, const struct function *function, double *shares)
{
	size_t block = 0;

	for (u64 offset = 0; offset < hits->size; offset++) {
		while (block + 1 < function->blocks.count &&
		       function->blocks.at[block + 1].origin <= offset)
			block++;
		shares[block] += (double)hits->by_offset[offset] / hits->total;
	}
}

void profile_blocks(struct harness *harness, double *shares)
{
	const struct runner *runner = harness_runner(harness);
	const struct function *function = runner->workload->function;
	struct backend_options options = harness_further_options(harness).backend_options;
	size_t size = sizeof(struct hits) + function->size * sizeof(u32);
	struct profiler profiler = { harness, mmap(NULL, size, PROT_READ | PROT_WRITE,
						   MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	struct sandbox sandbox;
	struct fault ending;

	memset(shares, 0, function->blocks.count * sizeof(*shares));
	if (profiler.hits == MAP_FAILED)
		return;
	profiler.hits->start = runner->slot.home;
	profiler.hits->size = function->size;
	if (!sandbox_start(&sandbox, &runner->linked.image,
			   &(struct sandbox_options){ options.core, options.timeout, false, serve,
						      &profiler, &profiler.snapshot }))
		sandbox_receive(&sandbox, &(u8){ 0 }, 1, &ending);
	sandbox_stop(&sandbox);
	if (profiler.hits->total >= FEWEST_HITS)
		share_out(profiler.hits, function, shares);
	munmap(profiler.hits, size);
}
