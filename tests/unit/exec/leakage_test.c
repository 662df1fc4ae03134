// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs of builds of which one is known to give away more, or to need more, than the other. */
#include <stdio.h>

#include "exec/leakage.h"
#include "exec/repertoire.h"
#include "tests/unit/unit.h"
#include "toolchain/compile.h"

#define TIMEOUT 30
/* An output, a secret, and a count. */
#define ARGUMENTS "zero:64,buf:64,4"

struct build {
	struct program program;
	struct function *function;
	struct workload workload;
};

static void load(struct build *build, struct object *object, const char *arguments)
{
	*build = (struct build){ 0 };
	vec_push(&build->program.objects, object);
	CHECK(!workload_lift(&build->program, "f", TYPE_UNKNOWN, &build->function));
	CHECK(!workload_init(&build->workload, &build->program, build->function,
			     &(struct workload_options){ "f", .arguments = arguments }));
}

static void assemble(struct build *build, const char *body)
{
	char *text = xasprintf(".globl f; .type f, @function; f: %s; ret; .size f, . - f\n"
			       ".type g, @function; g: xor %%edx, %%edx; div %%rcx; vpxor %%ymm0, "
			       "%%ymm0, %%ymm0; ret; .size g, . - g\n",
			       body);
	struct object *object;

	CHECK(!compile_assembly("k.s", text, &object));
	load(build, object, ARGUMENTS);
	free(text);
}

static void compile(struct build *build, const char *source, const char *cc, const char *cflags)
{
	FILE *file = fopen("k.c", "w");
	struct object *object;

	CHECK(file && fputs(source, file) >= 0 && !fclose(file));
	CHECK(!compile_file("k.c", &(struct compile_options){ .cc = cc, .cflags = cflags },
			    &object));
	load(build, object, NULL);
}

static void build_free(struct build *build)
{
	workload_free(&build->workload);
	function_free(build->function);
	program_free(&build->program);
}

/* Frees the version. A NULL `reason` expects it to be allowed. */
static void expect(const struct leakage *leakage, struct build *version, const char *reason)
{
	struct buffer why = { 0 };
	bool is_allowed = leakage_allows(leakage, &version->workload, &why);

	fprintf(stderr, "expected: %s; got: %s\n", reason ?: "", buffer_text(&why));
	CHECK(is_allowed == !reason && strstr(buffer_text(&why), reason ?: ""));
	buffer_free(&why);
	build_free(version);
}

struct verdict {
	const char *body, *reason;
};

/* Returns whether the baseline is constant time. */
static bool expect_all(const char *body, const struct verdict *verdicts, size_t count)
{
	struct build baseline, version;
	struct leakage leakage;
	bool is_constant_time;

	assemble(&baseline, body);
	leakage_study(&leakage, &baseline.workload, TIMEOUT);
	is_constant_time = leakage_is_constant_time(&leakage);
	for (size_t i = 0; i < count; i++) {
		fprintf(stderr, "%s\n", verdicts[i].body);
		assemble(&version, verdicts[i].body);
		expect(&leakage, &version, verdicts[i].reason);
	}
	leakage_free(&leakage);
	build_free(&baseline);
	return is_constant_time;
}

#define LOAD "mov (%rsi), %rax; "
#define BRANCH_ON(reg) "; test %" reg ", %" reg "; jz 9f; nop; 9:"

TEST(secrets_are_followed_to_branches_and_addresses)
{
	static const struct verdict verdicts[] = {
		/* No input that could be tried takes this branch. */
		{ LOAD "cmp $0x12345, %rax; jne 1f; nop; 1:", "a branch at f+0x9 " },
		{ LOAD "add $1, %rax; mov $0, %ecx; adc $0, %ecx" BRANCH_ON("ecx"), "a branch" },
		{ LOAD "neg %rax; sbb %ecx, %ecx" BRANCH_ON("ecx"), "a branch" },
		{ LOAD "neg %rax; inc %rdi; jc 1f; nop; 1:", "a branch" },
		{ LOAD "neg %rax; mov $1, %ecx; cmovc %rdi, %rcx" BRANCH_ON("ecx"), "a branch" },
		{ LOAD "push %rax; push %rdi; pop %rcx; pop %rcx" BRANCH_ON("ecx"), "a branch" },
		{ LOAD "push %rax; mov (%rsp), %r8; pop %rcx" BRANCH_ON("r8"), "a branch" },
		{ LOAD "add $8, %rdi; mov %rax, (%rdi); sub $8, %rdi; mov 8(%rdi), %rcx" BRANCH_ON(
			  "ecx"),
		  "a branch" },
		{ LOAD "mov $0, %al" BRANCH_ON("eax"), "a branch" },
		{ LOAD "mov $3, %ecx; mul %rcx" BRANCH_ON("edx"), "a branch" },
		{ LOAD "lea 1(%rax), %rcx; jrcxz 1f; nop; 1:", "a branch" },
		{ "movups (%rsi), %xmm1; movhlps %xmm1, %xmm0; movq %xmm0, %rax" BRANCH_ON("eax"),
		  "a branch" },
		{ "movups (%rsi), %xmm0; xorps %xmm1, %xmm1; movss %xmm1, %xmm0;"
		  "pmovmskb %xmm0, %eax" BRANCH_ON("eax"),
		  "a branch" },
		{ "fildl (%rsi); fldz; fucomip %st(1); fstp %st; jz 1f; nop; 1:", "a branch" },
		{ "lea -64(%rsp), %rdi; mov $4, %ecx; rep movsq; mov -40(%rsp), %eax" BRANCH_ON(
			  "eax"),
		  "a branch" },
		{ "mov $8, %ecx; repe cmpsb", "a branch" },
		{ "push %rax; mov $8, %edx; call memcmp" BRANCH_ON("eax") "pop %rax", "a" },
		{ LOAD "and $0, %eax; lea 1f(%rip), %rcx; add %rax, %rcx; jmp *%rcx; 1:",
		  "a branch" },
		{ BRANCH_ON("edx"), "a branch" },
		{ LOAD "and $7, %eax; mov (%rdi,%rax), %cl", "an address" },
		{ LOAD "and $7, %eax; prefetcht0 (%rdi,%rax)", "an address" },
		{ LOAD "and $63, %eax; bt %rax, (%rdi)", "an address" },
		{ "jmp 1f; call g; 1:", "adds a division" },
		{ "ud2", "cannot be checked" },

		{ LOAD "neg %rax; cmovc %rdi, %rax; mov %rax, (%rdi)" },
		{ LOAD "xor %eax, %eax" BRANCH_ON("eax") },
		{ LOAD "mov $1, %eax" BRANCH_ON("rax") },
		{ LOAD "test %rdi, %rdi; setz %al" BRANCH_ON("al") },
		{ LOAD "push %rdi; push %rax; pop %rcx; pop %rcx; mov %rax, (%rcx)" },
		{ LOAD "mov %rax, (%rdi); movq $1, (%rdi); mov (%rdi), %rcx" BRANCH_ON("rcx") },
		{ "mov $9, %ecx; 1: add (%rsi), %rax; dec %ecx; jnz 1b; nopl (%rax)" },
		{ "mov $8, %ecx; rep movsq; mov %rcx, -8(%rdi)" },
	};

	CHECK(expect_all(LOAD "mov %rax, (%rdi)", verdicts, ARRAY_SIZE(verdicts)));
}

/* The stepper decides branches itself. Here it traps if the processor's setcc disagrees. */
TEST(branches_go_as_the_processor_would)
{
	static const char body[] =
		"xor %r8d, %r8d\n"
		"1: mov %r8d, %eax; and $0x8c5, %eax\n"
		".irp cc, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g\n"
		"push %rax; popf; set\\cc %cl; j\\cc 2f; xor $1, %cl\n"
		"2: movzbl %cl, %ecx; imul %rdi, %rcx; mov (%rcx), %cl\n"
		".endr\n"
		"or $~0x8c5, %r8d; inc %r8d; and $0x8c5, %r8d; jnz 1b";

	CHECK(expect_all(body, NULL, 0));
}

TEST(gathers_expose_their_indices)
{
#define GATHER "; vpcmpeqd %xmm2, %xmm2, %xmm2; vpgatherdd %xmm2, (%rsi,%xmm1), %xmm0"
	static const struct verdict verdicts[] = {
		{ "vmovups (%rsi), %xmm1; vpsrld $28, %xmm1, %xmm1" GATHER, "an address" },
		{ "vpxor %xmm1, %xmm1, %xmm1" GATHER "; vptest %xmm0, %xmm0; jz 1f; nop; 1:",
		  "a branch" },
		{ "vpxor %xmm1, %xmm1, %xmm1" GATHER },
	};

	if (!__builtin_cpu_supports("avx2"))
		unit_skip("the CPU lacks AVX2");
	CHECK(expect_all("nop", verdicts, ARRAY_SIZE(verdicts)));
}

TEST(what_steers_the_baseline_is_public)
{
#define COPY "movups (%rsi), %xmm0; movups %xmm0, (%rdi); "
	static const struct verdict verdicts[] = {
		{ "mov (%rsi), %eax; and $7, %eax; mov (%rsi,%rax), %cl" BRANCH_ON("rdx") },
		{ COPY "mov 4(%rdi), %eax" BRANCH_ON("eax"), "a branch" },
	};

	CHECK(!expect_all(COPY "mov (%rdi), %eax" BRANCH_ON("eax") BRANCH_ON("edx"), verdicts,
			  ARRAY_SIZE(verdicts)));
}

TEST(a_verdict_reveals_no_secret)
{
#define DIGEST LOAD "or 8(%rsi), %rax; or 16(%rsi), %rax; or 24(%rsi), %rax" BRANCH_ON("rax")
	static const struct verdict verdicts[] = {
		{ "nop;" DIGEST },
		{ DIGEST LOAD BRANCH_ON("rax"), "2 times" },
		{ DIGEST LOAD "and $7, %eax; mov (%rdi,%rax), %cl", "an address" },
	};

	CHECK(!expect_all(DIGEST, verdicts, ARRAY_SIZE(verdicts)));
}

TEST(other_inputs_reach_other_paths)
{
#define IF_ZERO(body) "cmpq $0, (%rsi); jnz 1f; mov 8(%rsi), %rax" body "; 1:"
	static const struct verdict verdicts[] = { { IF_ZERO("; nop") },
						   { IF_ZERO(BRANCH_ON("rax")), "a branch" } };

	CHECK(!expect_all(IF_ZERO(""), verdicts, ARRAY_SIZE(verdicts)));
}

TEST(secrets_may_not_be_divided_where_only_counts_were)
{
#define DIVIDE "xor %edx, %edx; mov $3, %ecx; div %rcx"
	static const struct verdict verdicts[] = { { "mov $7, %eax;" DIVIDE },
						   { LOAD DIVIDE, "a division at" } };

	CHECK(expect_all("mov $9, %eax;" DIVIDE, verdicts, ARRAY_SIZE(verdicts)));
}

TEST(compilers_agree_on_which_variables_are_public)
{
	static const char source[] =
		"#include <stdlib.h>\n"
		"static struct { unsigned long count, key[8]; } state; unsigned long *heap;\n"
		"void prepare(void) { state.count = 5 + rand() % 2; heap = calloc(8, 8);\n"
		"	for (int i = 0; i < 8; i++) state.key[i] = rand(); }\n"
		"void f(void) { for (unsigned long i = 0; i < state.count; i++) {\n"
		"#ifdef LEAKS\n"
		"	if (state.key[i] == 77) __asm__ volatile(\"nop\");\n"
		"#endif\n"
		"	heap[i] += state.key[i]; } }\n";
	struct build baseline, version;
	struct leakage leakage;

	compile(&baseline, source, NULL, "");
	leakage_study(&leakage, &baseline.workload, TIMEOUT);
	compile(&version, source, "gcc", "-O3");
	expect(&leakage, &version, NULL);
	compile(&version, source, "gcc", "-O3 -DLEAKS");
	expect(&leakage, &version, "a branch at f+");
	leakage_free(&leakage);
	build_free(&baseline);
}

static bool is_allowed(const char *body, const char *baseline_body, const char *macros)
{
	struct build version, baseline;
	struct buffer why = { 0 };
	bool allowed;

	assemble(&version, body);
	assemble(&baseline, baseline_body);
	allowed = repertoire_is_allowed(version.function, baseline.function, macros, &why);
	CHECK(allowed == !why.size);
	buffer_free(&why);
	build_free(&version);
	build_free(&baseline);
	return allowed;
}

/* The compiler says what each processor has. */
TEST(extensions_are_held_to_the_march)
{
	static const char *const marches[] = { "x86-64",    "x86-64-v2",      "haswell",
					       "broadwell", "skylake-avx512", "icelake-server" };
	static const struct {
		const char *body;
		size_t first_march;
	} cases[] = {
		{ "endbr64; cmovc %eax, %ecx; paddq %xmm0, %xmm1; bswap %rax; nopw (%rax)", 0 },
		{ "popcnt %eax, %eax", 1 },
		{ "pshufb %xmm0, %xmm1; pmulld %xmm0, %xmm1; crc32 %eax, %eax", 1 },
		{ "mulx %rax, %rax, %rcx; andn %eax, %eax, %eax; movbe (%rsi), %eax", 2 },
		{ "tzcnt %eax, %eax", 2 },
		{ "lzcnt %eax, %eax; vfmadd231ps %ymm0, %ymm0, %ymm0", 2 },
		{ "call g", 2 },
		{ "lea g(%rip), %rax", 2 },
		{ "adox %rax, %rax", 3 },
		{ "vprold $1, %ymm0, %ymm0; kmovq %k1, %rax; vpmullq %zmm0, %zmm0, %zmm0", 4 },
		{ "vpmadd52luq %ymm0, %ymm0, %ymm0; vpshldq $1, %zmm0, %zmm0, %zmm0", 5 },
		{ "sha256msg1 %xmm0, %xmm1; vaesenc %zmm0, %zmm0, %zmm0", 5 },
		{ ".byte 0xd5, 0x58, 0x01, 0xc0", 6 },
	};
	struct buffer macros[ARRAY_SIZE(marches)] = { 0 }, why = { 0 };
	struct build baseline, version;

	for (size_t march = 0; march < ARRAY_SIZE(marches); march++)
		compile_list_macros(&(struct compile_options){ .march = marches[march] },
				    &macros[march]);
	assemble(&baseline, "nop");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		fprintf(stderr, "%s\n", cases[i].body);
		assemble(&version, cases[i].body);
		for (size_t march = 0; march < ARRAY_SIZE(marches); march++)
			CHECK(repertoire_is_allowed(version.function, baseline.function,
						    buffer_text(&macros[march]),
						    &why) == (march >= cases[i].first_march));
		build_free(&version);
	}
	for (size_t march = 0; march < ARRAY_SIZE(marches); march++)
		buffer_free(&macros[march]);
	buffer_free(&why);
	build_free(&baseline);
}

TEST(the_baseline_vouches_only_for_what_it_uses)
{
	CHECK(is_allowed("adcx %rax, %rax", "adox %rax, %rax", ""));
	CHECK(!is_allowed("andn %eax, %eax, %eax", "tzcnt %eax, %eax", ""));
	CHECK(!is_allowed("vprold $1, %ymm0, %ymm0", "nop", "#define __AVX512F__ 1\n"));
}
