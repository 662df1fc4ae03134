// SPDX-License-Identifier: GPL-2.0-or-later
/* Peephole rules and the search's moves on random blocks, judged by executing them. */
#include <stdio.h>

#include "toolchain/compile.h"
#include "sched/equivalence.h"
#include "opt/moves.h"
#include "tests/unit/search/runnable.h"
#include "tests/unit/unit.h"
#include "target/x86/peephole.h"

#define FUNCTIONS 400
#define STATES 24
#define BODY 1

struct state {
	u64 registers[5], flags, vectors[12], memory[12];
};

/* A, B and C stand for registers, a, b and c for their low halves, and K for a constant. */
static const char *const patterns[] = {
	"add A,B",
	"add a,b",
	"add $K,A",
	"add $K,a",
	"sub $K,A",
	"sub $K,a",
	"inc A",
	"dec a",
	"neg A",
	"lea (A,B),B",
	"lea (A,B),a",
	"lea K(A),A",
	"lea K(A,B,4),C",
	"lea K(A,B),c",
	"lea (A,A,4),B",
	"lea (A,A,2),b",
	"shl $1,A",
	"shl $3,a",
	"shl $2,A",
	"shl $5,A",
	"imul $K,A,B",
	"imul $K,a,b",
	"mov A,B",
	"mov a,b",
	"mov A,%r10; add B,%r10; xor %r10,C",
	"mov a,%r10d; add $K,%r10d; sub %r10,B",
	"mov A,%r11; imul %r11,B",
	"mov a,%r10d; add B,%r10; xor %r10,C",
	"add $K,A; add $K,A",
	"sub $K,a; inc a",
	"add $K,A; adc B,C",
	"mov 8(%rsi),%r10; add %r10,A",
	"mov 4(%rsi),%r11d; imul %r11d,a",
	"mov 8(%rsi),%r10d; add %r10,A",
	"mov 8(%rsi),%r10; mov A,8(%rsi); sub %r10,B",
	"mov 16(%rsi),%r10; cmp %r10,A; adc %r10,B",
	"xor 16(%rsi),A",
	"cmp 8(%rsi),a; sbb B,C",
	"mov A,16(%rsi)",
	"and A,B; test B,B; cmovle A,C",
	"add a,b; test b,b; cmovs A,C",
	"sub A,B; test B,B; cmovl A,C",
	"or a,b; test B,B; cmovs A,C",
	"cmp A,B; inc C; adc A,B",
	"add A,B; adc B,C; adc C,A",
	"cmp a,b; shl %cl,C; cmovb A,B",
	/* From here on, AVX2. */
	"vmovups 8(%rsi),%ymm3; vpaddd %ymm3,%ymm0,%ymm1",
	"vmovdqu (%rsi),%xmm4; vpxor %ymm4,%ymm1,%ymm2",
	"vpsubq 24(%rsi),%ymm2,%ymm0",
	"vpmuludq 16(%rsi),%xmm1,%xmm2",
};
#define VECTOR_PATTERNS 4

static void append_pattern(struct random *random, const char *pattern, struct buffer *text)
{
	static const char *const names[][2] = { { "rax", "eax" },
						{ "rcx", "ecx" },
						{ "rdx", "edx" },
						{ "r8", "r8d" },
						{ "r9", "r9d" } };
	static const s32 constants[] = { 1,  -1, 3,  5,	  8,   9,    10,	15,
					 24, 45, 81, 123, 128, -128, INT32_MAX, INT32_MIN };
	size_t chosen[] = { random_below(random, 5), random_below(random, 5),
			    random_below(random, 5) };

	for (const char *letter = pattern; *letter; letter++) {
		bool is_alone =
			letter > pattern && strchr(" ,($", letter[-1]) && strchr(",;()", letter[1]);

		if (is_alone && *letter == 'K')
			buffer_printf(text, "%d",
				      constants[random_below(random, ARRAY_SIZE(constants))]);
		else if (is_alone && strchr("ABCabc", *letter))
			buffer_printf(text, "%%%s",
				      names[chosen[((u8)*letter + 31U) % 32 % 3]][*letter >= 'a']);
		else
			buffer_append(text, letter, 1);
	}
	buffer_printf(text, "\n");
}

static void append_transfers(bool has_avx, bool stores, struct buffer *text)
{
	static const char *const names[] = { "rax", "rcx", "rdx", "r8", "r9" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		buffer_printf(text,
			      stores ? "mov %%%2$s,%1$zu(%%rdi)\n" : "mov %1$zu(%%rdi),%%%2$s\n",
			      8 * i, names[i]);
	for (size_t i = 0; has_avx && i < 3; i++)
		buffer_printf(text,
			      stores ? "vmovups %%ymm%2$zu,%1$zu(%%rdi)\n"
				     : "vmovups %1$zu(%%rdi),%%ymm%2$zu\n",
			      offsetof(struct state, vectors) + 32 * i, i);
}

/* In every fourth function, flags are live after the block. */
static struct object *make_functions(struct random *random, size_t longest)
{
	bool has_avx = __builtin_cpu_supports("avx2");
	struct buffer text = { 0 };
	struct object *object;

	for (int i = 0; i < FUNCTIONS; i++) {
		buffer_printf(&text, ".section .text.%d,\"ax\"\n.globl f%d\nf%d:\n", i, i, i);
		append_transfers(has_avx, false, &text);
		buffer_printf(&text, "cmp %%rax,%%rcx\njmp 1f\n1:\n");
		for (u64 length = 1 + random_below(random, longest); length--;)
			append_pattern(random,
				       patterns[random_below(
					       random, ARRAY_SIZE(patterns) -
							       (has_avx ? 0 : VECTOR_PATTERNS))],
				       &text);
		buffer_printf(&text, "%sjmp 2f\n2:\n%s", i % 4 ? "" : "add %r8,%r9\n",
			      i % 4 ? "" : "setc 40(%rdi)\nsetz 41(%rdi)\nseto 42(%rdi)\n");
		append_transfers(has_avx, true, &text);
		buffer_printf(&text, "ret\n");
	}
	CHECK(compile_assembly("random blocks", buffer_text(&text), &object) == 0);
	buffer_free(&text);
	return object;
}

static void check_same_behaviour(struct random *random, const struct function *before,
				 const struct function *after)
{
	static const u64 edges[] = { 0,		 1,	    UINT64_MAX, INT64_MAX, BIT(63),
				     UINT32_MAX, INT32_MAX, BIT(31),	BIT(32) };
	runnable functions[] = { runnable_load(before, 0), runnable_load(after, 1) };

	for (int i = 0; i < STATES; i++) {
		u64 words[sizeof(struct state) / sizeof(u64)];
		struct state states[2];

		for (size_t word = 0; word < ARRAY_SIZE(words); word++)
			words[word] = i % 2 ? random_next(random)
					    : edges[random_below(random, ARRAY_SIZE(edges))];
		for (int which = 0; which < 2; which++) {
			memcpy(&states[which], words, sizeof(words));
			functions[which](&states[which], states[which].memory, 0);
		}
		CHECK(memcmp(&states[0], &states[1], sizeof(states[0])) == 0);
	}
}

static void for_each_function(u64 seed, size_t longest,
			      void (*check)(struct random *, const struct space *, u64 *),
			      u64 *counts)
{
	struct random random = { seed };

	for (u64 round = 0; round < unit_cases(1); round++) {
		struct object *object = make_functions(&random, longest);

		for (int i = 0; i < FUNCTIONS; i++) {
			struct space *space;
			char name[16];

			snprintf(name, sizeof(name), "f%d", i);
			space = runnable_space(object, name);
			check(&random, space, counts);
			space_free(space);
		}
		object_free(object);
	}
}

static void check_rules(struct random *random, const struct space *space, u64 *applied)
{
	for (size_t rule = 0; rule < peephole_count(); rule++) {
		for (u32 index = 0; index < space->input->blocks.at[BODY].insns.count; index++) {
			struct function *changed = function_clone(space->input);

			if (peephole_apply(rule, &changed->blocks.at[BODY], index, false)) {
				peephole_pad(&changed->blocks.at[BODY], index,
					     applied[rule]++ % 12);
				check_same_behaviour(random, space->input, changed);
			}
			function_free(changed);
		}
	}
}

TEST(every_peephole_rule_keeps_behaviour)
{
	u64 *applied = xcalloc(peephole_count(), sizeof(u64));

	for_each_function(1, 6, check_rules, applied);
	for (size_t rule = 0; rule < peephole_count(); rule++) {
		printf("%s: %" PRIu64 "\n", peephole_name(rule), applied[rule]);
		CHECK(applied[rule] >= 10);
	}
	free(applied);
}

enum {
	MADE,
	BEYOND_THE_GRAPH,
	KINDS_COUNTED
};

static void check_moves(struct random *random, const struct space *space, u64 *counts)
{
	static bool (*const moves[])(struct mover, const struct arrangement *,
				     struct arrangement *) = { move_randomly, move_randomly,
							       move_anywhere,
							       move_to_list_schedule };
	struct function *changed = function_clone(space->input);
	struct block *block = &changed->blocks.at[BODY];
	struct constraints *constraints =
		constraints_create(block, changed->reserved, space->rules, true);
	struct arrangement current, next;
	struct dag with_fixed_flags;

	dag_build(block, space->rules, &constraints->webs, &with_fixed_flags);
	constraints_start(constraints, &current);
	for (size_t step = 0; step < 24; step++) {
		if (!moves[step % ARRAY_SIZE(moves)]((struct mover){ constraints, random },
						     &current, &next))
			continue;
		arrangement_free(&current);
		current = next;
		counts[MADE]++;
		counts[BEYOND_THE_GRAPH] += !dag_allows(&with_fixed_flags, current.order);
		CHECK(!equivalence_compare(block, &current.block, false));
		SWAP(*block, current.block);
		check_same_behaviour(random, space->input, changed);
		SWAP(*block, current.block);
	}
	arrangement_free(&current);
	dag_free(&with_fixed_flags);
	constraints_free(constraints);
	function_free(changed);
}

TEST(moves_keep_behaviour_and_relocate_live_flags)
{
	u64 counts[KINDS_COUNTED] = { 0 };

	for_each_function(2, 16, check_moves, counts);
	CHECK(counts[MADE] > 5 * FUNCTIONS && counts[BEYOND_THE_GRAPH] > FUNCTIONS);
}
