// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/stub.h"

#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>

#include "target/x86/cpu_names.h"

/* The canary's loop, in rounds and in issue slots for each. */
#define CANARY_ROUNDS 384
#define CANARY_SLOTS 47
/* Of its width, that a core which is not shared surely reaches. */
#define LEAST_QUIET_SHARE 0.875
#define FRAME_BYTES (8 * STUB_MAX_ARGUMENTS + 8)

#define IN(member) offsetof(struct stub_input, member)
#define OUT(member) offsetof(struct stub_output, member)
#define TABLE(member) offsetof(struct stub_counters, member)
#define CALL(member) offsetof(struct stub_call, member)
#define PAGE(member) offsetof(struct perf_event_mmap_page, member)

const char stub_fence[] = "__asm__ volatile(\"lfence\");";

static const char macros[] =
	/* The fences keep earlier and later instructions on their own sides of the reading. */
	".macro read_clock\n"
	"	lfence; rdtsc; shl $32, %rdx; or %rdx, %rax; lfence\n"
	".endm\n"
	".macro read_pmc\n"
	"	lfence; rdpmc; shl $32, %rdx; or %rdx, %rax; lfence\n"
	".endm\n"
	".macro function name\n"
	"	.weak \\name; .type \\name, @function; .balign 16; \\name:\n"
	".endm\n";

/*
 * The canary fills the core's whole width, so it slows down when a neighbour takes any of it. Its
 * first pass only brings it back into the caches.
 */
static void print_canary(struct buffer *text)
{
	buffer_printf(text,
		      ".balign 64\n"
		      "canary:\n"
		      "	mov $16, %%ecx\n"
		      "	call 1f\n"
		      "	mov $%d, %%ecx\n"
		      "1:	read_clock\n"
		      "	mov %%rax, %%rsi\n"
		      "	.balign 64\n"
		      "2:	.rept %d; xchg %%ax, %%ax; .endr\n"
		      "	sub $1, %%ecx\n"
		      "	jnz 2b\n"
		      "	read_clock\n"
		      "	sub %%rsi, %%rax\n"
		      "	ret\n",
		      CANARY_ROUNDS, CANARY_SLOTS - 1);
}

double stub_slowest_quiet_canary(void)
{
	unsigned int width = x86_host_least_width();

	return width ? CANARY_ROUNDS * CANARY_SLOTS / (LEAST_QUIET_SHARE * width) : INFINITY;
}

/* A chain of multiplications leaves the core idle enough that only its frequency matters. */
static const char metronome[] = ".balign 64\n"
				"metronome:\n"
				"	mov $160, %ecx\n"
				"	read_clock\n"
				"	mov %rax, %rsi\n"
				"1:	.rept 3; imul %edi, %edi; .endr\n"
				"	sub $1, %ecx\n"
				"	jnz 1b\n"
				"	read_clock\n"
				"	sub %rsi, %rax\n"
				"	ret\n";

/* Short copies load both ends before they store, so they need not care about overlap. */
static const char runtime[] =
	"function memmove\n"
	"function memcpy\n"
	"	mov %rdi, %rax\n"
	"	cmp $16, %rdx; jb 3f\n"
	"	movups (%rsi), %xmm0; movups -16(%rsi,%rdx), %xmm1\n"
	"	cmp $32, %rdx; jbe 2f\n"
	"	mov %rdi, %rcx; sub %rsi, %rcx; cmp %rdx, %rcx; jb 6f\n"
	"	mov $32, %ecx\n"
	"1:	movups -16(%rsi,%rcx), %xmm2; movups %xmm2, -16(%rdi,%rcx)\n"
	"	add $16, %rcx; cmp %rdx, %rcx; jb 1b\n"
	"2:	movups %xmm0, (%rdi); movups %xmm1, -16(%rdi,%rdx); ret\n"
	"3:	cmp $8, %edx; jb 4f\n"
	"	mov (%rsi), %rcx; mov -8(%rsi,%rdx), %rsi\n"
	"	mov %rcx, (%rdi); mov %rsi, -8(%rdi,%rdx); ret\n"
	"4:	cmp $4, %edx; jb 5f\n"
	"	mov (%rsi), %ecx; mov -4(%rsi,%rdx), %esi\n"
	"	mov %ecx, (%rdi); mov %esi, -4(%rdi,%rdx); ret\n"
	"5:	test %edx, %edx; jz 8f\n"
	"	mov %edx, %r8d; shr %r8d\n"
	"	movzbl (%rsi), %ecx; movzbl (%rsi,%r8), %r9d; movzbl -1(%rsi,%rdx), %esi\n"
	"	mov %cl, (%rdi); mov %r9b, (%rdi,%r8); mov %sil, -1(%rdi,%rdx); ret\n"
	"6:	lea -32(%rdx), %rcx\n"
	"7:	movups (%rsi,%rcx), %xmm2; movups %xmm2, (%rdi,%rcx)\n"
	"	sub $16, %rcx; ja 7b\n"
	"	jmp 2b\n"
	"function memset\n"
	"	mov %rdi, %rax\n"
	"	cmp $16, %rdx; jb 2f\n"
	"	movd %esi, %xmm0; punpcklbw %xmm0, %xmm0; punpcklwd %xmm0, %xmm0\n"
	"	pshufd $0, %xmm0, %xmm0\n"
	"1:	movups %xmm0, -16(%rdi,%rdx); sub $16, %rdx; cmp $16, %rdx; ja 1b\n"
	"	movups %xmm0, (%rdi); ret\n"
	"2:	sub $1, %rdx; jb 8f\n"
	"	mov %sil, (%rdi,%rdx); jmp 2b\n"
	"8:	ret\n"
	/* The linker puts the offset from the thread pointer into the second word. */
	"function __tls_get_addr\n"
	"	mov %fs:0, %rax; add 8(%rdi), %rax; ret\n";

/* %r15 counts the calls down to 1. */
static void print_value(const struct stub_argument *argument, size_t index, const char *target,
			struct buffer *text)
{
	const char *verb = argument->kind == STUB_POINTER ? "lea" : "mov";

	if (argument->kind < STUB_POINTER)
		buffer_printf(text, "mov $%" PRId64 ", %%%s\n", (s64)argument->bits, target);
	else if (!argument->stride)
		buffer_printf(text, "%s " STUB_ARGUMENT "%zu(%%rip), %%%s\n", verb, index, target);
	else
		buffer_printf(text,
			      "imul $%1$" PRIu64 ", %%r15, %%r10\n"
			      "lea " STUB_ARGUMENT "%2$zu(%%rip), %%%3$s\n"
			      "%4$s -%1$" PRIu64 "(%%%3$s,%%r10), %%%3$s\n",
			      argument->stride, index, target, verb);
}

static void print_captured_arguments(const struct stub_options *options, struct buffer *text)
{
	static const char *const registers[] = { "rdi", "rsi", "rdx", "rcx", "r8", "r9", "rax" };

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		buffer_printf(text, "mov captured+%zu(%%rip), %%%s\n", CALL(integers[i]),
			      registers[i]);
	for (size_t i = 0; i < 8 && options->replays_vectors; i++)
		buffer_printf(text, "movups captured+%zu(%%rip), %%xmm%zu\n", CALL(vectors[i]), i);
}

static void print_arguments(const struct stub_options *options, struct buffer *text)
{
	static const char *const registers[] = { "rdi", "rsi", "rdx", "rcx", "r8", "r9" };
	size_t integers = 0, reals = 0, stacked = 0;

	for (size_t i = 0; i < options->argument_count; i++) {
		bool is_real = options->arguments[i].kind == STUB_REAL;
		bool is_direct = !is_real && integers < ARRAY_SIZE(registers);

		print_value(&options->arguments[i], i, is_direct ? registers[integers++] : "rax",
			    text);
		if (is_real && reals < 8)
			buffer_printf(text, "movq %%rax, %%xmm%zu\n", reals++);
		else if (!is_direct)
			buffer_printf(text, "mov %%rax, %zu(%%rsp)\n", 8 * stacked++);
	}
	/* A function with a variable argument list wants their number. */
	if (reals)
		buffer_printf(text, "mov $%zu, %%eax\n", reals);
}

/*
 * Reads the counter whose entry is at %r8. Linux changes a page's lock whenever it moves or rewinds
 * the counter, and leaves the index 0 while rdpmc is of no use.
 */
static void print_counter_reader(struct buffer *text)
{
	buffer_printf(
		text,
		"read_counter:\n"
		"	cmpq $0, %1$zu(%%r8); jne 1f\n"
		"	mov (%%r8), %%ecx; read_pmc; ret\n"
		"1:	mov %2$zu(%%r8), %%rsi; test %%rsi, %%rsi; jz 3f\n"
		"2:	mov %3$zu(%%rsi), %%edi\n"
		"	mov %4$zu(%%rsi), %%ecx; sub $1, %%ecx; jb 3f\n"
		"	read_pmc\n"
		"	movzwl %5$zu(%%rsi), %%ecx; neg %%ecx; shl %%cl, %%rax; sar %%cl, %%rax\n"
		"	add %6$zu(%%rsi), %%rax\n"
		"	cmp %3$zu(%%rsi), %%edi; jne 2b\n"
		"	ret\n"
		"3:	push %%rax; mov %1$zu(%%r8), %%edi; mov %%rsp, %%rsi; mov $8, %%edx\n"
		"	mov $%7$d, %%eax; syscall\n"
		"	xor $8, %%rax; or %%rax, " STUB_COUNTER_TABLE "+%8$zu(%%rip)\n"
		"	pop %%rax; ret\n",
		TABLE(perf[0].fd) - TABLE(at), TABLE(perf[0].page) - TABLE(at), PAGE(lock),
		PAGE(index), PAGE(pmc_width), PAGE(offset), SYS_read, TABLE(failed));
}

/* The table is read backwards before the calls and forwards after them. */
static const char counter_loops[] =
	"start_counters:\n"
	"	mov " STUB_COUNTER_TABLE "(%rip), %r9; shl $4, %r9; jz 2f\n"
	"	lea " STUB_COUNTER_TABLE "+8(%rip), %r8; add %r9, %r8\n"
	"1:	sub $16, %r8; call read_counter; mov %rax, 8(%r8)\n"
	"	sub $16, %r9; jnz 1b\n"
	"2:	ret\n"
	"stop_counters:\n"
	"	mov " STUB_COUNTER_TABLE "(%rip), %r9; shl $4, %r9; jz 2f\n"
	"	lea " STUB_COUNTER_TABLE "+8(%rip), %r8; push %rdi; push %rsi\n"
	"1:	call read_counter; sub 8(%r8), %rax; mov %rax, 8(%r8); add $16, %r8\n"
	"	sub $16, %r9; jnz 1b\n"
	"	pop %rsi; pop %rdi\n"
	"2:	ret\n";
static_assert(TABLE(at) == 8 && TABLE(at[1]) == 24 && TABLE(perf[1]) - TABLE(perf) == 16,
	      "the loops know the table's layout");

/*
 * The same code can settle at another speed when something else runs between its calls. So callers
 * differ in their place, in a few no-ops, and in whether they call directly.
 */
static void print_caller(const struct stub_options *options, int number, struct buffer *text)
{
	/* The test and its jump take 9 bytes, so the first caller's loop begins a cache line. */
	buffer_printf(text,
		      "	.balign 64; .skip %d, 0xcc\n"
		      "caller%d: test %%r15, %%r15; {disp32} jz 3f\n"
		      "1:	.skip %d, 0x90\n",
		      55 + number * 24 % 64, number, number / 2);
	(options->replays ? print_captured_arguments : print_arguments)(options, text);
	buffer_printf(text, number % 2 ? "lea " STUB_CALLEE "(%%rip), %%r11; call *%%r11\n"
				       : "call " STUB_CALLEE "\n");
	if (options->returns == TYPE_F80)
		buffer_printf(text, "fstpt " STUB_OUTPUT "+%zu(%%rip)\n", OUT(result.vectors[0]));
	buffer_printf(text, "%s; sub $1, %%r15; jnz 1b; %s\n", options->latency ? "lfence" : "",
		      number ? "jmp 3f" : "");
}

static void print_own_callers(const struct stub_options *options, struct buffer *text)
{
	for (int i = 0; i < STUB_CALLERS; i++)
		buffer_printf(text, "cmpq $%1$d, " STUB_INPUT "+%2$zu(%%rip); je caller%1$d\n", i,
			      IN(caller));
	for (int i = STUB_CALLERS; i--;)
		print_caller(options, i, text);
}

static void print_hosted_call(const struct stub_options *options, struct buffer *text)
{
	buffer_printf(text,
		      "	mov %%r15, %%rdi; mov " STUB_INPUT "+%zu(%%rip), %%rax\n"
		      "	lea " STUB_CALLER_TABLE "(%%rip), %%rcx; call *(%%rcx,%%rax,8)\n",
		      IN(caller));
	if (options->returns == TYPE_F80)
		buffer_printf(text, "fstpt " STUB_OUTPUT "+%zu(%%rip)\n", OUT(result.vectors[0]));
}

static void print_captured_refill(struct buffer *text)
{
	buffer_printf(text,
		      "imul $%1$zu, %%r15, %%rsi; lea " STUB_POOL
		      "(%%rip), %%rax; add %%rax, %%rsi\n"
		      "lea captured(%%rip), %%rdi; mov $%1$zu, %%ecx; rep movsb\n"
		      "add captured+%2$zu(%%rip), %%rax; mov captured+%3$zu(%%rip), %%rdx\n"
		      "1: sub $1, %%rdx; jb 2f\n"
		      "mov %%rax, %%rsi; mov %4$zu(%%rax), %%rdi; mov $%5$d, %%ecx; rep movsb\n"
		      "add $%6$zu, %%rax; jmp 1b\n"
		      "2: ldmxcsr captured+%7$zu(%%rip); mfence\n",
		      sizeof(struct stub_call), CALL(pages), CALL(page_count),
		      offsetof(struct stub_page, address), STUB_PAGE_BYTES,
		      sizeof(struct stub_page), CALL(control));
}

/* Puts the inputs of window %r15 in place. */
static void print_refill(const struct stub_options *options, struct buffer *text)
{
	u64 window_bytes = 0;

	for (size_t i = 0; i < options->argument_count; i++)
		window_bytes += options->arguments[i].refill_bytes;
	buffer_printf(text, "refill:	push %%rax\n");
	if (options->replays)
		print_captured_refill(text);
	if (options->seeds)
		buffer_printf(text, "lea 1(%%r15), %%edi; call srand\n"
				    "lea 1(%%r15), %%edi; call srand48\n");
	if (options->prepares)
		buffer_printf(text, "call " STUB_PREPARE "\n");
	if (window_bytes)
		buffer_printf(text,
			      "imul $%" PRIu64 ", %%r15, %%rsi\n"
			      "lea " STUB_POOL "(%%rip), %%rax; add %%rax, %%rsi\n",
			      window_bytes);
	for (size_t i = 0; i < options->argument_count; i++)
		if (options->arguments[i].refill_bytes)
			buffer_printf(text,
				      "lea " STUB_ARGUMENT "%zu(%%rip), %%rdi\n"
				      "mov $%" PRIu64 ", %%ecx; rep movsb\n",
				      i, options->arguments[i].refill_bytes);
	/* Or the stores would still be draining while the clock runs. */
	buffer_printf(text, "%s; pop %%rax; ret\n",
		      window_bytes || options->prepares ? "mfence" : "");
}

/*
 * Makes %r15 calls. Warm-up and timing share it, so that the branch predictor has seen it. Outside
 * the loop it runs the same instructions for no calls as for any, which makes its overhead exact.
 */
static void print_pass(const struct stub_options *options, struct buffer *text)
{
	buffer_printf(text,
		      "	.balign 64\n"
		      "pass:\n"
		      "	sub $%d, %%rsp\n"
		      /* A return from the kernel resets this null selector to 0. */
		      "	mov $1, %%eax; mov %%eax, %%es\n"
		      "	call start_counters\n"
		      "	read_clock\n"
		      "	mov %%rax, " STUB_OUTPUT "+%zu(%%rip)\n"
		      "	xor %%eax, %%eax; xor %%edx, %%edx\n",
		      FRAME_BYTES, OUT(start));
	if (options->replays)
		buffer_printf(text, "mov %%rsp, own_stack(%%rip); mov captured+%zu(%%rip), %%rsp\n",
			      CALL(stack));
	buffer_printf(text, "cmpq $0, " STUB_INPUT "+%zu(%%rip); jne 2f\n", IN(chain_rounds));
	if (options->is_hosted)
		print_hosted_call(options, text);
	else
		print_own_callers(options, text);
	buffer_printf(text,
		      "3:	mov %%rax, %%rdi; mov %%rdx, %%rsi; %s\n"
		      "	read_clock\n"
		      "	mov %%rax, " STUB_OUTPUT "+%zu(%%rip)\n"
		      "	call stop_counters\n"
		      "	mov %%es, %%eax; mov %%rax, " STUB_OUTPUT "+%zu(%%rip)\n",
		      options->replays ? "mov own_stack(%rip), %rsp" : "", OUT(end),
		      OUT(uninterrupted));
	/* Versions leave different things below the stack pointer, on a page that is compared. */
	if (options->replays)
		buffer_printf(
			text,
			"push %%rdi; mov captured+%zu(%%rip), %%rdi\n"
			"mov captured+%zu(%%rip), %%rcx; xor %%eax, %%eax; rep stosb; pop %%rdi\n",
			CALL(junk), CALL(junk_bytes));
	buffer_printf(text,
		      "	add $%d, %%rsp\n"
		      "	ret\n"
		      "2:	test %%r15, %%r15; jz 3b\n"
		      "5:	.rept %d; add %%r15, %%rax; .endr\n"
		      "	sub $1, %%r15; jnz 5b\n"
		      "	jmp 3b\n",
		      FRAME_BYTES, STUB_CHAIN_CYCLES);
}

static void print_result(const struct stub_options *options, struct buffer *text)
{
	buffer_printf(text,
		      "	lea " STUB_OUTPUT "(%%rip), %%rcx\n"
		      "	mov %%rdi, %zu(%%rcx); mov %%rsi, %zu(%%rcx)\n"
		      "	.irp reg, rbp, r12, r13, r14; rol $11, %%rbx; add %%\\reg, %%rbx; .endr\n"
		      "	mov %%rbx, %zu(%%rcx)\n",
		      OUT(result.integers[0]), OUT(result.integers[1]), OUT(result.preserved));
	if (options->returns != TYPE_F80)
		buffer_printf(text, "movups %%xmm0, %zu(%%rcx); movups %%xmm1, %zu(%%rcx)\n",
			      OUT(result.vectors[0]), OUT(result.vectors[1]));
}

static void print_entry(const struct stub_options *options, struct buffer *text)
{
	buffer_printf(
		text,
		".globl " STUB_ENTRY "\n" STUB_ENTRY ":\n"
		"	.irp reg, rbx, rbp, r12, r13, r14, r15, rax; push %%\\reg; .endr\n"
		"	mov $3, %%ebx; mov $5, %%ebp; mov $12, %%r12d; mov $13, %%r13d; mov $14, %%r14d\n"
		"	xorps %%xmm0, %%xmm0; xorps %%xmm1, %%xmm1\n"
		"	call canary\n"
		"	mov %%rax, " STUB_OUTPUT "+%zu(%%rip)\n"
		"	mov " STUB_INPUT "+%zu(%%rip), %%r15; call refill\n"
		"	mov " STUB_INPUT "+%zu(%%rip), %%r15; call pass\n"
		"	lea " STUB_OUTPUT "(%%rip), %%rcx\n"
		"	mov %zu(%%rcx), %%rax; mov %%rax, %zu(%%rcx)\n"
		"	mov %zu(%%rcx), %%rax; mov %%rax, %zu(%%rcx)\n"
		"	mov " STUB_INPUT "+%zu(%%rip), %%r15; call refill\n"
		"	mov " STUB_INPUT "+%zu(%%rip), %%r15; add " STUB_INPUT
		"+%zu(%%rip), %%r15\n"
		"	call pass\n",
		OUT(canary_before), IN(warmup_window), IN(warmup), OUT(start), OUT(warmup_start),
		OUT(end), OUT(warmup_end), IN(window), IN(calls), IN(chain_rounds));
	print_result(options, text);
	buffer_printf(text,
		      "	call canary\n"
		      "	mov %%rax, " STUB_OUTPUT "+%zu(%%rip)\n"
		      "	call metronome\n"
		      "	mov %%rax, " STUB_OUTPUT "+%zu(%%rip)\n"
		      "	.irp reg, rax, r15, r14, r13, r12, rbp, rbx; pop %%\\reg; .endr\n"
		      "	ret\n",
		      OUT(canary_after), OUT(metronome));
}

void stub_print(const struct stub_options *options, struct buffer *text)
{
	buffer_printf(text, "%s", macros);
	print_entry(options, text);
	print_pass(options, text);
	print_refill(options, text);
	print_counter_reader(text);
	buffer_printf(text, "%s", counter_loops);
	print_canary(text);
	buffer_printf(text,
		      "%s%s"
		      ".section " STUB_SCRATCH_SECTION ", \"aw\", @nobits\n"
		      ".globl " STUB_INPUT ", " STUB_OUTPUT ", " STUB_COUNTER_TABLE "\n" STUB_INPUT
		      ": .zero %zu\n"
		      ".balign 64\n" STUB_OUTPUT ": .zero %zu\n"
		      ".balign 64\n" STUB_COUNTER_TABLE ": .zero %zu\n"
		      ".balign 64; captured: .zero %zu; own_stack: .zero 8\n"
		      ".section .note.GNU-stack, \"\", @progbits\n",
		      metronome, options->is_hosted ? "" : runtime, sizeof(struct stub_input),
		      sizeof(struct stub_output), sizeof(struct stub_counters),
		      sizeof(struct stub_call));
	/* LLVM ends a .rept or .irp only at the start of a line. */
	for (u8 *letter = text->bytes; *letter; letter++)
		if (*letter == ';')
			*letter = '\n';
}
