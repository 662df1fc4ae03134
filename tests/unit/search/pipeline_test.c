// SPDX-License-Identifier: GPL-2.0-or-later
/* Pipelined loops on every trip count up to 17, between guard pages. */
#include "sched/pipeline.h"

#include <sys/mman.h>

#include "toolchain/compile.h"
#include "sched/equivalence.h"
#include "opt/moves.h"
#include "tests/unit/search/runnable.h"
#include "tests/unit/unit.h"

#define PAGE 4096
#define MOST_TRIPS 17
#define LOOP 1

/* Each goes over %rdx words of %rdi and %rsi, at least one. %rax and %rcx start at 0. */
static const char *const loops[] = {
	"mov (%rsi,%rcx,8),%r8; imul %r8,%r8; add %r8,%rax; inc %rcx; cmp %rdx,%rcx; jb 1b",
	"mov (%rsi),%r8; imul $7,%r8,%r9; xor %r8,%r9; mov %r9,(%rdi); add $8,%rsi; add $8,%rdi; dec %rdx; jnz 1b",
	"mov -8(%rsi,%rdx,8),%r8; add %r8,%rax; adc $0,%rcx; rol $5,%rax; add %rcx,%rax; mov %rax,-8(%rdi,%rdx,8); sub $1,%rdx; jne 1b",
	"mov (%rsi,%rcx,8),%r8; cmp %rax,%r8; cmova %r8,%rax; mov %rax,(%rdi,%rcx,8); lea 1(%rcx),%rcx; add %rcx,%rax; cmp %rcx,%rdx; ja 1b",
	/* The exit depends on the data, and the last word says stop. */
	"mov (%rsi),%r8; add $8,%rsi; imul $31,%rax,%rax; add %r8,%rax; test %r8,%r8; jnz 1b",
	("mov (%rdi),%r8; mov (%rsi),%r9; sub %r9,%r8; shl %cl,%r8; mov %r8,(%rdi); add (%rsi),%rax; add $8,%rdi; add $8,%rsi; "
	 "inc %rcx; .rept 30\n xor $77777,%rax\n .endr\n cmp %rcx,%rdx; jne 1b"),
};

struct arena {
	u64 *pages[2]; /* each between two that fault */
	struct random random;
};

static u64 *guarded_page(void)
{
	u8 *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED && mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
	return (u64 *)(pages + PAGE);
}

/* The arrays touch the guard below or above, and are apart, the same, or one word from each other.
 */
static u64 run_and_digest(struct arena *arena, runnable function, u64 trips, int layout)
{
	size_t start = layout % 2 ? PAGE / sizeof(u64) - trips : 0;
	u64 *source = arena->pages[0] + start, *target = arena->pages[layout < 2] + start, digest;

	target += layout < 4 ? 0 : start ? -1 : 1;
	for (size_t i = 0; i < PAGE / sizeof(u64); i++) {
		arena->pages[0][i] = scramble(i + 1);
		arena->pages[1][i] = scramble(~i);
	}
	source[trips - 1] = 0;
	digest = function(target, source, trips);
	for (size_t i = 0; i < PAGE / sizeof(u64); i++)
		digest = digest * 31 + arena->pages[0][i] + 3 * arena->pages[1][i];
	return digest;
}

static void check_all_trips(struct arena *arena, const struct function *before,
			    const struct function *after)
{
	runnable expected = runnable_load(before, 0), actual = runnable_load(after, 1);

	for (u64 trips = 1; trips <= MOST_TRIPS; trips++)
		for (int layout = 0; layout < 6; layout++)
			CHECK(run_and_digest(arena, expected, trips, layout) ==
			      run_and_digest(arena, actual, trips, layout));
}

static void shuffle_loop(struct arena *arena, struct function *function, u32 index,
			 struct dag_rules rules)
{
	struct constraints *constraints =
		constraints_create(&function->blocks.at[index], function->reserved, rules, true);
	struct arrangement start, shuffled;

	constraints_start(constraints, &start);
	if (move_anywhere((struct mover){ constraints, &arena->random }, &start, &shuffled)) {
		CHECK(!equivalence_compare(&start.block, &shuffled.block, false));
		SWAP(function->blocks.at[index], shuffled.block);
		arrangement_free(&shuffled);
	}
	arrangement_free(&start);
	constraints_free(constraints);
}

/* Pipelines at one cut, shuffles, and does both again. Returns how often it applied. */
static int check_cut(struct arena *arena, const struct space *space, u32 cut)
{
	struct function *function = function_clone(space->input);
	u32 index = LOOP;

	for (; index < LOOP + 2 && pipeline_loop(function, index, cut, space->rules); index++) {
		CHECK(pipeline_block_index(space->input, function->blocks.count, LOOP, LOOP) ==
		      index + 1);
		check_all_trips(arena, space->input, function);
		shuffle_loop(arena, function, index + 1, space->rules);
		check_all_trips(arena, space->input, function);
		cut = random_below(&arena->random, cut + 1);
	}
	function_free(function);
	return (int)index - LOOP;
}

TEST(pipelined_loops_are_right_for_every_trip_count)
{
	struct arena arena = { { guarded_page(), guarded_page() }, { 3 } };

	for (size_t i = 0; i < ARRAY_SIZE(loops); i++) {
		char *text = xasprintf(
			".globl f\nf: xor %%eax,%%eax; xor %%ecx,%%ecx\n.p2align 4\n1: %s\nret\n",
			loops[i]);
		struct object *object;
		struct space *space;
		int applied = 0;

		CHECK(compile_assembly("a loop", text, &object) == 0);
		space = runnable_space(object, "f");
		for (u32 cut = 0; cut < space->input->blocks.at[LOOP].insns.count; cut++)
			applied += check_cut(&arena, space, cut);
		CHECK(applied > 0);
		space_free(space);
		object_free(object);
		free(text);
	}
}
