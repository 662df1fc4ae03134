// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/host.h"
#include "driver/tune.h"
#include "target/latencies.h"
#include "target/target.h"
#include "tests/unit/unit.h"
#include "toolchain/compile.h"
#include "toolchain/snippet_text.h"

static struct insn insn_of(const char *text)
{
	struct buffer code = { 0 };
	struct insn insn;

	CHECK(!snippet_assemble("the test", text, &code));
	CHECK(isa.decode(code.bytes, code.size, &insn));
	buffer_free(&code);
	return insn;
}

static unsigned int latency_of(const char *text)
{
	struct insn insn = insn_of(text);

	return isa.latency(&insn);
}

static bool is_measured(const char *text)
{
	struct insn insn = insn_of(text);
	unsigned int cycles;

	return latencies_get(&insn, &cycles);
}

TEST(rough_latencies_go_by_what_an_instruction_does_and_not_by_its_name)
{
	CHECK(latency_of("addsd %xmm0, %xmm1") == 3);
	CHECK(latency_of("paddsw %xmm0, %xmm1") == 1);
	CHECK(latency_of("mov %rax, %rbx") == 0);
	CHECK(latency_of("pmovzxbw %xmm0, %xmm1") == 1);
	CHECK(latency_of("imul (%rax), %rbx") == 8);
}

TEST(a_measured_latency_holds_for_its_form_alone)
{
	struct insn product = insn_of("imul $3, (%rax), %rbx"),
		    sum = insn_of("lea 8(%rax,%rbx), %rcx");

	latencies_set(&product, 20);
	latencies_set(&sum, 30);
	latencies_set(NULL, 7);
	CHECK(latency_of("imul $1000, 8(%rsi,%rdi), %r9") == 27);
	CHECK(latency_of("imul $3, (%rax), %ebx") == 10);
	CHECK(latency_of("imul $3, %rax, %rbx") == 3);
	CHECK(latency_of("lea 16(%rsi,%rdi), %rdx") == 30);
	CHECK(latency_of("lea (%rax,%rbx), %rcx") == 1);
}

/* No processor has both XOP and AVX-512, so at least one of those in the dead code cannot run. */
TEST(a_search_starts_with_the_latencies_of_what_can_run_here)
{
	static const char source[] = ".globl compute; .type compute, @function; compute:\n"
				     "mov $5, %eax; test %eax, %eax; jnz 1f\n"
				     "vprotd $1, %xmm0, %xmm0; vpaddd %zmm0, %zmm1, %zmm2\n"
				     "1: imul (%rsp), %rcx; imul %rax, %rax; ret\n"
				     ".size compute, . - compute\n";
	struct session_options options = {
		.input = { .function = "compute", .entry = "compute", .returns = TYPE_I64 },
		.workload = { "compute", .returns = TYPE_I64 },
		.harness = { "tsc", { .timeout = 5 }, { 1, 0 } },
		.data = DATA_FIXED,
		.folder = "run",
		.version = "0",
		.command = "tune",
		.settings = &(struct text_map){ 0 },
		.started = seconds_now(),
	};
	struct tune_options search = { .deadline = seconds_now() + 60 };
	struct program program = { 0 };
	struct session session;
	unsigned int load;

	CHECK(!host_choose_core(-1, &options.harness.backend_options.core));
	CHECK(!compile_assembly("the test", source, vec_add(&program.objects)));
	CHECK(!tune_open(&session, &options, &program, &search));
	CHECK(is_measured("imul %rsi, %rdi") && is_measured("imul 8(%rax), %rdi"));
	CHECK(latencies_get(NULL, &load));
	CHECK(!is_measured("vprotd $1, %xmm0, %xmm0") ||
	      !is_measured("vpaddd %zmm0, %zmm1, %zmm2"));
	CHECK(!is_measured("imul %esi, %edi"));
	free((double *)search.shares);
	CHECK(!session_close(&session, 0, true));
}
