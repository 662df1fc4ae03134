// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every move on loops and branches, against the function itself on the CPU. Its arrays are just as
 * long as it needs them, with a page that faults at either end.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "opt/shape_moves.h"
#include "opt/wander.h"
#include "target/target.h"
#include "tests/unit/opt/specimen.h"
#include "tests/unit/unit.h"

#define PAGE 4096
#define CODE_BYTES (16 * PAGE)
#define MOST_TRIPS 20
#define PATIENCE_MICROSECONDS 200000

/*
 * `u64 f(u64 *a, u64 *b, u64 trips, u64 start)`. Counters run from `start`, which lies where some
 * of them wrap. Each way has what comes before the loop, its two addresses, and its end.
 */
static const struct {
	const char *before, *first, *second, *end;
} countings[] = {
	{ "lea (%rdi,%rdx,8),%rdx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; cmp %rdi,%rdx; jne" },
	{ "xor %ecx,%ecx", "(%rdi,%rcx,8)", "(%rsi,%rcx,8)", "inc %rcx; cmp %rdx,%rcx; jne" },
	{ "xor %ecx,%ecx", "(%rdi,%rcx,8)", "(%rsi,%rcx,8)", "add $1,%ecx; cmp %ecx,%edx; jg" },
	{ "", "-8(%rdi,%rdx,8)", "-8(%rsi,%rdx,8)", "dec %rdx; jne" },
	{ "dec %rdx", "(%rdi,%rdx,8)", "(%rsi,%rdx,8)", "sub $1,%rdx; jns" },
	{ "", "(%rdi)", "(%rsi)", "add $8,%rdi; add $8,%rsi; sub $1,%edx; ja" },
	{ "add %rcx,%rdx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; inc %rcx; cmp %rdx,%rcx; jne" },
	{ "add %rcx,%rdx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; inc %rcx; cmp %rdx,%rcx; jb" },
	{ "add %rcx,%rdx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; inc %rcx; cmp %rdx,%rcx; jl" },
	{ "add %ecx,%edx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; inc %ecx; cmp %edx,%ecx; jl" },
	{ "add %rcx,%rdx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; dec %rdx; cmp %rdx,%rcx; jb" },
	{ "add %ecx,%edx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; dec %edx; cmp %ecx,%edx; jg" },
	{ "add %ecx,%edx", "(%rdi)", "(%rsi)",
	  "add $8,%rdi; add $8,%rsi; dec %edx; cmp %ecx,%edx; jne" },
	{ "neg %rdx", "(%rdi)", "(%rsi)", "add $8,%rdi; add $8,%rsi; inc %rdx; jne" },
};

/* %1$s and %2$s are the addresses. %rax and %r9 are carried, and %r11 and %rbx never change. */
static const char *const bodies[] = {
	"add %1$s,%%rax; add %2$s,%%rax",
	"mov %1$s,%%r8; imul %%r8,%%rax; mov %2$s,%%r10; imul %%r10,%%rax",
	"mov %1$s,%%r8; xor %%rax,%%r8; mov %%r8,%2$s; add %1$s,%%rax; or %%r8,%%r9",
	"mov %2$s,%%r8; lea 5(%%r11,%%r11,2),%%r10; rol $7,%%r10; xor %%r10,%%r8; add %%r8,%%rax",
	"mov %1$s,%%r8; test $4,%%r8b; je 2f; lea (%%r11,%%r11),%%r10; add %%r10,%%rax; xor %%r8,%%r9\n2:",
	"mov %1$s,%%r8; cmp %%r8,%2$s; jl 2f; add %%r8,%%rax; jmp 3f\n2: xor %%r8d,%%r9d\n3:",
	"mov %1$s,%%r8; mov %%r8,%%r10; imul %%r8,%%r10; test $1,%%r8b; jne 2f; mov %%r10,%2$s\n2: add %%r8,%%rax",
	"testb $2,%1$s; jne 2f; imul %%rax,%%rax; inc %%rax; mov %%rax,%2$s\n2: add %%rax,%%r9",
	"mov %1$s,%%r8; cmp %%r8,%%rax; cmovb %%r8,%%rax; cmovae %%r8d,%%r9d; mov %%eax,%%r10d; shr $32,%%r10; add (%%rdi,%%r10),%%r9",
	"mov %1$s,%%r8; cmp $1,%%r8; je 9f; movabs $0x123456789abc,%%r10; xor %%r10,%%r8; add %%r8,%%rax",
	/* From here on the arrays never overlap. */
	"mov %1$s,%%r8; imul %%r8,%%r8; rol $9,%%r8; mov %%r8,%%r10; imul %%r11,%%r8; xor %%r11,%%r8; imul %%r8,%%r8; ror $3,%%r8; imul %%r10,%%r8; mov %%r8,%2$s; add %%r10,%%rax",
	"mov %1$s,%%r8; mov %%r8,%%r10; neg %%r10; cmovs %%r8,%%r10; and $63,%%r10d\n2: add %%r10,%%rax; mov %%rax,%2$s; shr $2,%%r10; jne 2b",
	"mov (%%rbx),%%r8; imul %%r11,%%r8; add %%r8,%%rax; testb $1,%1$s; je 2f; mov %%rax,%2$s\n2:",
};

#define FIRST_BODY_APART 10

static void draw_specimen(struct specimen *specimen, size_t counting, size_t body)
{
	struct buffer *text = &specimen->text;

	*specimen = (struct specimen){ .no_alias = body >= FIRST_BODY_APART };
	buffer_printf(text,
		      ".globl f\n.type f,@function\nf: push %%rbx; mov %%rdi,%%rbx\n"
		      "mov $1,%%eax; xor %%r9d,%%r9d; lea 3(%%rcx),%%r11\n"
		      "test %%rdx,%%rdx; je 9f; %s\n1: ",
		      countings[counting].before);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	buffer_printf(text, bodies[body], countings[counting].first, countings[counting].second);
#pragma GCC diagnostic pop
	buffer_printf(text,
		      "\n%s 1b\nadd %%rcx,%%rax\n9: add %%r9,%%rax; pop %%rbx; ret\n.size f,.-f\n",
		      countings[counting].end);
	specimen_assemble(specimen);
}

static u8 *map(size_t bytes, int protection)
{
	u8 *mapped = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(mapped != MAP_FAILED);
	return mapped;
}

static u64 run_once(const u8 *code, u8 *pages, u64 trips, u64 variety, bool no_alias)
{
	static const u64 starts[] = {
		0, 3, -9, INT64_MAX - 8, INT64_MIN, INT32_MAX - 8, (u64)INT32_MIN
	};
	size_t inset = variety % 2 ? PAGE - trips * sizeof(u64) : 0;
	u64 *a = (u64 *)(pages + PAGE + inset), *b = (u64 *)(pages + 3 * PAGE + inset), result;
	struct random random = { trips << 8 | variety };

	b = variety % 5 || no_alias ? b : a;
	for (u64 i = 0; i < trips; i++) {
		a[i] = random_below(&random, 24) ? random_next(&random) : 1;
		b[i] = random_next(&random);
	}
	result = ((u64(*)(u64 *, u64 *, u64, u64))code)(a, b, trips, starts[variety / 2]);
	return XXH3_64bits_withSeed(b, trips * sizeof(u64), result);
}

/* Of every trip count from 0. */
static u64 digest_of(const struct specimen *specimen, const struct buffer *bytes)
{
	static u8 *code, *pages;
	u64 digest = 0;

	if (!code) {
		code = map(CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC);
		pages = map(5 * PAGE, PROT_NONE);
		for (int i = 1; i < 5; i += 2)
			CHECK(!mprotect(pages + i * PAGE, PAGE, PROT_READ | PROT_WRITE));
	}
	CHECK(bytes->size <= CODE_BYTES);
	memcpy(code, bytes->bytes, bytes->size);
	for (u64 trips = 0; trips <= MOST_TRIPS; trips++)
		for (u64 variety = 0; variety < 14; variety++)
			digest = hash_with(
				digest, run_once(code, pages, trips, variety, specimen->no_alias));
	return digest;
}

static u64 expected_of(const struct specimen *specimen)
{
	struct code code = { 0 };
	u64 digest;

	isa.layout(specimen->function, &code);
	digest = digest_of(specimen, &code.bytes);
	code_free(&code);
	return digest;
}

static void check_code(const struct specimen *specimen, const struct code *code, u64 expected,
		       bool proves, const char *what)
{
	bool is_right = digest_of(specimen, &code->bytes) == expected;

	if (is_right && (!proves || specimen_is_proved(specimen, code, true)))
		return;
	printf("%s\nis %s after %s\n", buffer_text(&specimen->text),
	       is_right ? "not proved" : "wrong", what);
	specimen_keep_evidence(specimen, code);
	CHECK(false);
}

static void assemble_first(const struct graph *graph, struct code *code)
{
	struct candidate *candidate = candidate_create(graph);
	struct lowering *lowering = lowering_create();

	CHECK(lowering_run(lowering, candidate));
	lowering_assemble(candidate, false, code);
	lowering_free(lowering);
	candidate_free(candidate);
}

static struct reshapings list_all(const struct graph *graph)
{
	struct reshapings moves = { 0 };

	for (enum reshape_kind kind = 0; kind < RESHAPE_KIND_COUNT; kind++)
		for (u32 region = 1; region < graph->regions.count; region++)
			reshape_list(kind, region, 1, &moves);
	return moves;
}

TEST(each_move_behaves_as_its_source_and_is_proved)
{
	u64 made[RESHAPE_KIND_COUNT] = { 0 };
	struct code code = { 0 };

	/* The two lengths share no factor, so this goes through all pairs in the end. */
	for (u64 i = 0; i < unit_cases(28); i++) {
		struct specimen specimen;
		struct reshapings moves;
		u64 expected;

		draw_specimen(&specimen, i % ARRAY_SIZE(countings), i % ARRAY_SIZE(bodies));
		expected = expected_of(&specimen);
		moves = list_all(specimen.graph);
		vec_for_each(move, &moves) {
			struct graph *graph = graph_reshape(specimen.graph, *move);

			if (!graph)
				continue;
			assemble_first(graph, &code);
			check_code(&specimen, &code, expected,
				   move->kind == RESHAPE_UNROLL
					   ? move->amount == 2
					   : move->kind != RESHAPE_AHEAD || move->amount <= 2,
				   reshape_name(move->kind));
			made[move->kind]++;
			graph_free(graph);
		}
		vec_free(&moves);
		specimen_free(&specimen);
	}
	for (enum reshape_kind kind = 0; kind < RESHAPE_KIND_COUNT; kind++) {
		printf("%s: %" PRIu64 "\n", reshape_name(kind), made[kind]);
		CHECK(made[kind] > 0);
	}
	code_free(&code);
}

TEST(moves_on_top_of_each_other_behave_as_their_source)
{
	struct code code = { 0 };
	u64 reshaped = 0;

	for (u64 seed = 0; reshaped < unit_cases(200); seed++) {
		struct random random = { seed };
		struct specimen specimen;
		u64 expected;

		draw_specimen(&specimen, random_below(&random, ARRAY_SIZE(countings)),
			      random_below(&random, ARRAY_SIZE(bodies)));
		expected = expected_of(&specimen);
		for (int i = 0; i < 20; i++) {
			struct wandering wandering = wander_through(specimen.graph, &random, &code);

			check_code(&specimen, &code, expected, wandering.move_count && !i,
				   "random moves");
			reshaped += wandering.move_count > 0;
		}
		specimen_free(&specimen);
	}
	code_free(&code);
}

TEST(random_functions_behave_in_other_shapes)
{
	struct code code = { 0 };

	for (u64 seed = 0; seed < unit_cases(10); seed++) {
		struct random random = { seed };
		struct specimen specimen;
		u64 expected[8];

		specimen_draw(&specimen, seed);
		isa.layout(specimen.function, &code);
		for (u64 input = 0; input < ARRAY_SIZE(expected); input++)
			expected[input] = specimen_run(&code.bytes, input);
		for (int i = 0; i < 4; i++) {
			struct wandering wandering = wander_through(specimen.graph, &random, &code);

			for (u64 input = 0; input < ARRAY_SIZE(expected); input++)
				CHECK(specimen_run(&code.bytes, input) == expected[input]);
			CHECK(i || !wandering.move_count ||
			      specimen_is_proved(&specimen, &code, true));
		}
		specimen_free(&specimen);
	}
	code_free(&code);
}

/* In a child, since it may crash or never end. */
static bool behaves_as(const struct specimen *specimen, const struct buffer *code, u64 expected)
{
	pid_t child = fork();
	int status;

	if (!child) {
		for (int number = SIGILL; number <= SIGSEGV; number++)
			signal(number, SIG_DFL);
		ualarm(PATIENCE_MICROSECONDS, 0);
		_exit(digest_of(specimen, code) != expected);
	}
	CHECK(waitpid(child, &status, 0) == child);
	return !status;
}

/* Changes an immediate, an offset or a register, or the condition of a short branch. */
static void damage(struct code *code, struct random *random)
{
	const struct code_origin *insn =
		&code->origins.at[random_below(random, code->origins.count - 1)];
	u8 *first = code->bytes.bytes + insn->offset,
	   *last = code->bytes.bytes + insn[1].offset - 1;

	if (*first >> 4 == 7)
		*first ^= 1 + random_below(random, 15);
	else
		*last += (const int[]){ 1, -1, 8, -8 }[random_below(random, 4)];
}

TEST(no_damaged_shape_that_behaves_otherwise_is_proved)
{
	struct code code = { 0 }, damaged;
	u64 harmful = 0;

	for (u64 seed = 0; harmful < unit_cases(15); seed++) {
		struct random random = { seed };
		struct specimen specimen;
		u64 expected;

		draw_specimen(&specimen, seed % ARRAY_SIZE(countings),
			      random_below(&random, ARRAY_SIZE(bodies)));
		expected = expected_of(&specimen);
		while (!wander_through(specimen.graph, &random, &code).move_count)
			continue;
		for (int i = 0; i < 6; i++) {
			code_copy(&damaged, &code);
			damage(&damaged, &random);
			if (!behaves_as(&specimen, &damaged.bytes, expected) && ++harmful &&
			    specimen_is_proved(&specimen, &damaged, false)) {
				specimen_keep_evidence(&specimen, &damaged);
				CHECK(false);
			}
			code_free(&damaged);
		}
		specimen_free(&specimen);
	}
	printf("%" PRIu64 " rejected\n", harmful);
	code_free(&code);
}

static struct graph *reshape_once(const struct specimen *specimen, enum reshape_kind kind)
{
	struct reshapings moves = list_all(specimen->graph);
	struct graph *graph = NULL;

	vec_for_each(move, &moves)
		if (move->kind == kind && !graph)
			graph = graph_reshape(specimen->graph, *move);
	vec_free(&moves);
	return graph;
}

static bool applies(enum reshape_kind kind, const char *body)
{
	struct specimen specimen = { 0 };
	struct graph *graph;
	bool does;

	buffer_printf(&specimen.text,
		      "f: xor %%eax,%%eax\n1: %s\n2: dec %%rdx; jne 1b; ret\n.size f,.-f\n", body);
	specimen_assemble(&specimen);
	graph = reshape_once(&specimen, kind);
	does = graph != NULL;
	graph_free(graph);
	specimen_free(&specimen);
	return does;
}

TEST(nothing_that_can_fault_or_store_is_speculated)
{
	static const enum reshape_kind kinds[] = { RESHAPE_SELECT, RESHAPE_HOIST,
						   RESHAPE_INVARIANTS };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		CHECK(applies(kinds[i], "cmp %rdx,%rcx; jb 2f; lea 3(%rdi),%rax"));
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; mov (%rdi),%rax"));
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; mov %rcx,(%rdi)"));
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; divb %cl"));
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; cvttsd2si %xmm1,%rax"));
	}
}

/* The branch may be the test of whether this processor has it. */
TEST(no_extension_is_speculated_that_nothing_else_shows)
{
	static const enum reshape_kind kinds[] = { RESHAPE_SELECT, RESHAPE_HOIST,
						   RESHAPE_INVARIANTS };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; popcnt %rdi,%rax"));
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; pextrd $1,%xmm1,%eax"));
		CHECK(!applies(kinds[i], "cmp %rdx,%rcx; jb 2f; vmovq %xmm1,%rax"));
		CHECK(applies(kinds[i], "cmp %rdx,%rcx; jb 2f; andn %rsi,%rdi,%rax"));
		CHECK(applies(kinds[i], "popcnt %rdx,%r8; cmp %r8,%rcx; jb 2f; popcnt %rdi,%rax"));
	}
}

/* Only its place at the end shows that it does not return. */
TEST(a_call_that_ends_the_function_stays_there)
{
	struct specimen specimen = { 0 };
	struct code code = { 0 };
	struct reshapings moves;

	buffer_printf(&specimen.text,
		      "f: push %%rbx\n1: mov (%%rdi,%%rdx,8),%%rax; test %%rax,%%rax; js 2f\n"
		      "dec %%rdx; jne 1b; pop %%rbx; ret\n2: call die\n.size f,.-f\n");
	specimen_assemble(&specimen);
	moves = list_all(specimen.graph);
	vec_for_each(move, &moves) {
		struct graph *graph = graph_reshape(specimen.graph, *move);

		if (!graph)
			continue;
		assemble_first(graph, &code);
		CHECK(specimen_is_proved(&specimen, &code, true));
		graph_free(graph);
	}
	vec_free(&moves);
	code_free(&code);
	specimen_free(&specimen);
}

TEST(a_select_that_keeps_its_secret_stays_a_select)
{
	CHECK(!applies(RESHAPE_BRANCH, "mov (%rdi,%rdx,8),%rcx; cmp %rcx,%rax; cmovb %rcx,%rax"));
	CHECK(!applies(RESHAPE_BRANCH,
		       "cmp %rcx,%rax; cmovb %rcx,%rax; test %rax,%rax; js 2f; inc %rsi"));
	CHECK(applies(RESHAPE_BRANCH, "mov (%rdi,%rax,8),%rcx; cmp %rcx,%rsi; cmovb %rcx,%rax"));
}

TEST(no_load_runs_ahead_that_may_not_come_or_may_change)
{
	const char *const head = "mov (%rdi,%rdx,8),%rcx; imul %rcx,%rcx; test $1,%cl; je 2f\n";
	static const struct {
		const char *rest;
		bool applies;
	} cases[] = {
		{ "add %rcx,%rax", true },
		{ "mov %rcx,(%rsi)", false },
		{ "cmp $5,%rcx; jne 2f; ret", false },
		{ "inc %rdx", false },
		{ "add $8,%rdi", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *body = xasprintf("%s%s", head, cases[i].rest);

		CHECK(applies(RESHAPE_AHEAD, body) == cases[i].applies);
		free(body);
	}
}

/* The code is made on the promise that the arrays are apart, and checked without it. */
TEST(no_early_load_is_proved_that_a_store_may_change)
{
	struct code code = { 0 };
	size_t tried = 0;

	for (size_t body = FIRST_BODY_APART; body < ARRAY_SIZE(bodies); body++) {
		struct specimen apart, overlapping = { 0 };
		struct reshapings moves;

		draw_specimen(&apart, 0, body);
		overlapping.text = buffer_clone(&apart.text);
		specimen_assemble(&overlapping);
		moves = list_all(apart.graph);
		vec_for_each(move, &moves) {
			bool loads_early =
				move->kind == RESHAPE_AHEAD || (move->kind == RESHAPE_INVARIANTS &&
								move->amount == INVARIANT_LOADS);
			struct graph *graph =
				loads_early ? graph_reshape(apart.graph, *move) : NULL;

			if (!graph)
				continue;
			assemble_first(graph, &code);
			CHECK(specimen_is_proved(&apart, &code, true));
			CHECK(!specimen_is_proved(&overlapping, &code, false));
			tried++;
			graph_free(graph);
		}
		vec_free(&moves);
		specimen_free(&apart);
		specimen_free(&overlapping);
	}
	CHECK(tried >= 4);
	code_free(&code);
}

TEST(waypoints_are_not_trusted)
{
	struct code code = { 0 };
	struct specimen specimen;
	struct graph *graph;

	draw_specimen(&specimen, 0, 0);
	graph = reshape_once(&specimen, RESHAPE_UNROLL);
	assemble_first(graph, &code);
	CHECK(specimen_is_proved(&specimen, &code, true));
	vec_for_each(waypoint, &code.waypoints)
		waypoint->laps -= waypoint->laps > 1;
	CHECK(!specimen_is_proved(&specimen, &code, false));
	code_free(&code);
	graph_free(graph);
	specimen_free(&specimen);
}

static void assemble_text(struct specimen *specimen, const char *first)
{
	*specimen = (struct specimen){ 0 };
	buffer_printf(&specimen->text,
		      "f: %s; xor %%eax,%%eax\n1: test %%rdx,%%rdx; je 2f\n"
		      "add (%%rdi),%%rax; pause; dec %%rdx; jmp 1b\n2: ret\n.size f,.-f\n",
		      first);
	specimen_assemble(specimen);
}

/* Where there is no iteration, the second reads what the first does not. The pause ends all memos.
 */
TEST(a_load_before_a_loop_that_may_not_run_is_not_proved)
{
	struct specimen source, other;
	struct code code = { 0 };

	assemble_text(&source, "mov %rdi,%rcx");
	assemble_text(&other, "mov (%rdi),%rcx");
	isa.layout(other.function, &code);
	*vec_add(&code.waypoints) = (struct waypoint){ 5, 5, 1 };
	CHECK(!specimen_is_proved(&source, &code, false));
	code_free(&code);
	specimen_free(&source);
	specimen_free(&other);
}

TEST(a_far_return_is_no_return)
{
	struct specimen specimen = { 0 };
	struct code code = { 0 };

	buffer_printf(&specimen.text, "f: mov %%edx,%%eax; ret\n.size f,.-f\n");
	specimen_assemble(&specimen);
	assemble_first(specimen.graph, &code);
	CHECK(specimen_is_proved(&specimen, &code, true));
	code.bytes.bytes[code.bytes.size - 1] = 0xcb;
	CHECK(!specimen_is_proved(&specimen, &code, false));
	code_free(&code);
	specimen_free(&specimen);
}

/* Each lap of the second leaves both as they were, so only its lack of progress shows the fault. */
TEST(a_loop_that_the_source_lacks_is_not_proved)
{
	static const u8 waits_for_ever[] = { 0x85, 0xd2, 0x75, 0xfc, 0x89, 0xd0, 0xc3 };
	struct specimen specimen = { 0 };
	struct code code = { 0 };

	buffer_printf(&specimen.text, "f: mov %%edx,%%eax; ret\n.size f,.-f\n");
	specimen_assemble(&specimen);
	assemble_first(specimen.graph, &code);
	buffer_truncate(&code.bytes, 0);
	buffer_append(&code.bytes, waits_for_ever, sizeof(waits_for_ever));
	vec_add(&code.waypoints);
	CHECK(!specimen_is_proved(&specimen, &code, false));
	code.bytes.bytes[3] = 0;
	*vec_add(&code.waypoints) = (struct waypoint){ 4 };
	CHECK(specimen_is_proved(&specimen, &code, true));
	code_free(&code);
	specimen_free(&specimen);
}
