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

	machine_catch(SIGPROF, on_timer);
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

static size_t size_of_hits(u64 bytes)
{
	return sizeof(struct hits) + bytes * sizeof(u32);
}

static void free_hits(struct hits *hits)
{
	munmap(hits, size_of_hits(hits->size));
}

/* In that stretch of the image. NULL if there are too few. */
static struct hits *collect_hits(struct harness *harness, u64 start, u64 bytes)
{
	struct backend_options options = harness_further_options(harness).backend_options;
	struct profiler profiler = { harness,
				     mmap(NULL, size_of_hits(bytes), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	struct sandbox sandbox;
	struct fault ending;

	if (profiler.hits == MAP_FAILED)
		return NULL;
	profiler.hits->start = start;
	profiler.hits->size = bytes;
	if (!sandbox_start(&sandbox, &harness_runner(harness)->linked.image,
			   &(struct sandbox_options){ options.core, options.timeout, false, serve,
						      &profiler, &profiler.snapshot }))
		sandbox_receive(&sandbox, &(u8){ 0 }, 1, &ending);
	sandbox_stop(&sandbox);
	if (profiler.hits->total >= FEWEST_HITS)
		return profiler.hits;
	free_hits(profiler.hits);
	return NULL;
}

void profile_blocks(struct harness *harness, double *shares)
{
	const struct runner *runner = harness_runner(harness);
	const struct function *function = runner->workload->function;
	struct hits *hits = collect_hits(harness, runner->slot.home, function->size);

	memset(shares, 0, function->blocks.count * sizeof(*shares));
	if (!hits)
		return;
	share_out(hits, function, shares);
	free_hits(hits);
}

/* 0 unless it is in the image. */
static u64 address_of(const struct linked *linked, const struct hot_function *function)
{
	const struct symbol *symbol = &function->object->symbols.at[function->symbol];
	u64 section = symbol_in_section(symbol) ? link_find_object(linked, function->object)
							  ->section_addresses[symbol->section]
						: 0;

	return section && symbol->type == STT_FUNC && symbol->size ? section + symbol->value : 0;
}

static u64 size_of(const struct hot_function *function)
{
	return function->object->symbols.at[function->symbol].size;
}

/* It takes the hits, so a function's other names get none. */
static double take_share(struct hits *hits, u64 address, u64 size)
{
	u64 sum = 0;

	for (u64 offset = address - hits->start; size--; offset++) {
		sum += hits->by_offset[offset];
		hits->by_offset[offset] = 0;
	}
	return (double)sum / hits->total;
}

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct hot_function *)b)->share,
		       ((const struct hot_function *)a)->share);
}

void profile_functions(struct harness *harness, struct hot_functions *functions)
{
	const struct runner *runner = harness_runner(harness);
	u64 start = UINT64_MAX, end = 0;
	struct hits *hits;

	vec_for_each(object, &runner->workload->program->objects) {
		for (u32 i = 1; i < (*object)->symbols.count; i++) {
			struct hot_function function = { *object, i };
			u64 address = address_of(&runner->linked, &function);

			if (!address)
				continue;
			start = MIN(start, address);
			end = MAX(end, address + size_of(&function));
			vec_push(functions, function);
		}
	}
	hits = end ? collect_hits(harness, start, end - start) : NULL;
	if (hits) {
		vec_for_each(function, functions)
			function->share = take_share(hits, address_of(&runner->linked, function),
						     size_of(function));
		free_hits(hits);
	}
	vec_sort(functions, by_share);
	while (functions->count && !vec_last(functions)->share)
		functions->count--;
}
