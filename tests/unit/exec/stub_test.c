// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the stub against a made-up perf page, with rdpmc answered by a signal handler. */
#include <linux/perf_event.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "toolchain/compile.h"
#include "exec/link.h"
#include "exec/sandbox.h"
#include "exec/workload.h"
#include "tests/unit/unit.h"

#define WIDTH 48
#define STEP 1000
/* No processor has these, so rdpmc faults whether or not it is allowed. */
#define FIRST_SELECTOR 0x100

/* An event that advances by STEP with each reading, on a counter that Linux keeps changing. */
static struct {
	struct perf_event_mmap_page page;
	s64 counter;
	unsigned int readings, moves; /* a bit for each reading that a move follows at once */
} event;

static void answer_rdpmc(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	u64 value = (u64)(event.counter += STEP) & (BIT(WIDTH) - 1);

	if ((u32)registers[REG_RCX] + 1 != event.page.index)
		_exit(EXIT_FAILURE);
	registers[REG_RAX] = (u32)value;
	registers[REG_RDX] = (greg_t)(value >> 32);
	registers[REG_RIP] += 2;
	if (event.moves >> event.readings++ & 1) {
		event.page.offset += event.counter + (s64)BIT(40);
		event.counter = -(s64)BIT(40);
		event.page.index++;
		event.page.lock += 2;
	}
}

static void serve(struct sandbox *sandbox, void *context)
{
	struct stub_counters *table = image_pointer(sandbox->image->counters);
	int ends[2];

	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_sigaction = answer_rdpmc,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK },
		  NULL);
	sigaction(SIGILL,
		  &(struct sigaction){ .sa_sigaction = answer_rdpmc,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK },
		  NULL);
	/* The file has the four readings of one run, and is empty after that. */
	CHECK(!pipe(ends) && !write_fully(ends[1], (u64[]){ 1, 2, 30, 75 }, 4 * sizeof(u64)) &&
	      !close(ends[1]));
	for (;;) {
		sandbox_read(sandbox, &event, sizeof(event));
		*table = (struct stub_counters){ 1, .perf = { { ends[0], &event.page } } };
		sandbox_call(sandbox, sandbox->image->entry);
		sandbox_write(sandbox, table, sizeof(*table));
	}
}

static struct stub_counters run_stub(struct sandbox *sandbox, u32 index, s64 counter,
				     unsigned int moves)
{
	struct stub_counters table;
	struct fault fault;

	event.page =
		(struct perf_event_mmap_page){ .index = index, .pmc_width = WIDTH, .offset = 77 };
	event.counter = counter;
	event.moves = moves;
	sandbox_send(sandbox, &event, sizeof(event));
	CHECK(!sandbox_receive(sandbox, &table, sizeof(table), &fault));
	return table;
}

static void check_readings(struct sandbox *sandbox)
{
	struct stub_counters table;

	/* The warm-up takes readings 0 and 1. The counter passes zero between the next two. */
	CHECK(run_stub(sandbox, FIRST_SELECTOR, -3 * STEP - 1, 0).at[0].value == STEP);
	/* A reading that a move has spoiled is taken again. */
	CHECK(run_stub(sandbox, FIRST_SELECTOR, 5, BIT(2)).at[0].value == STEP);
	CHECK(run_stub(sandbox, FIRST_SELECTOR, 5, BIT(3)).at[0].value == 2 * (u64)STEP);
	table = run_stub(sandbox, 0, 5, 0);
	CHECK(table.at[0].value == 45 && !table.failed);
	CHECK(run_stub(sandbox, 0, 5, 0).failed);
}

TEST(stub_follows_the_sequence_lock_and_falls_back_to_read)
{
	struct object *objects[2];
	struct linked linked;
	struct sandbox sandbox;
	struct link_options options = { .slot_size = IMAGE_PAGE };
	struct program program = { 0 };

	CHECK(!compile_assembly("f", ".globl f\n.type f, @function\nf: ret\n.size f, 1\n",
				&objects[0]));
	CHECK(!workload_assemble_stub(&(struct stub_options){ 0 }, &objects[1]));
	vec_push(&program.objects, objects[0]);
	CHECK(!program_find_function(&program, "f", &options.entry.object, &options.entry.symbol));
	CHECK(!link_objects((const struct object *const *)objects, 2, &options, &linked));
	CHECK(!sandbox_start(&sandbox, &linked.image,
			     &(struct sandbox_options){ -1, 60, true, serve }));
	check_readings(&sandbox);
	sandbox_stop(&sandbox);
	link_free(&linked);
	object_free(objects[1]);
	program_free(&program);
}
