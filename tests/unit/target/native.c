// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/target/native.h"

#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "tests/unit/unit.h"

#define PAGE 4096
#define ARITHMETIC_FLAGS 0x8d5

static const u8 flag_bits[] = { 0, 2, 4, 6, 7, 11 };

/* What the assembly below works on. */
struct native_state native_current;
u64 native_host_stack;
u8 *native_entry;
bool native_is_wide;
void native_call(void);

static_assert(offsetof(struct native_state, vectors) == 200, "the assembly knows the layout");

__asm__(".pushsection .text\n"
	".macro each_general move\n"
	"	.set .Lat, 0\n"
	"	.irp reg, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
	"	\\move mov, %\\reg, .Lat\n"
	"	.set .Lat, .Lat + 8\n"
	"	.endr\n"
	".endm\n"
	".macro each_vector move\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"	\\move vmovdqu, %ymm\\n, 200+64*\\n\n"
	"	.endr\n"
	".endm\n"
	".macro each_wide move\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
	"16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	\\move vmovdqu64, %zmm\\n, 200+64*\\n\n"
	"	.endr\n"
	"	.irp n, 0,1,2,3,4,5,6,7\n"
	"	\\move kmovq, %k\\n, 128+8*\\n\n"
	"	.endr\n"
	".endm\n"
	".macro vectors move\n"
	"	cmpb $0, native_is_wide(%rip)\n"
	"	jne 1f\n"
	"	each_vector \\move\n"
	"	jmp 2f\n"
	"1:	each_wide \\move\n"
	"2:\n"
	".endm\n"
	".macro fetch how, reg, at\n"
	"	\\how native_current+\\at(%rip), \\reg\n"
	".endm\n"
	".macro keep how, reg, at\n"
	"	\\how \\reg, native_current+\\at(%rip)\n"
	".endm\n"
	".globl native_call\n"
	"native_call:\n"
	"	push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
	"	mov %rsp, native_host_stack(%rip)\n"
	"	vectors fetch\n"
	"	pushq native_current+192(%rip); popfq\n"
	"	each_general fetch\n"
	"	call *native_entry(%rip)\n"
	"	each_general keep\n"
	"	mov native_host_stack(%rip), %rsp\n"
	"	pushfq; popq native_current+192(%rip)\n"
	"	vectors keep\n"
	"	vzeroupper; cld\n"
	"	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
	"	ret\n"
	".popsection\n");

static sigjmp_buf on_fault;
static volatile bool is_running;

static void escape(int number)
{
	if (is_running)
		siglongjmp(on_fault, 1);
	signal(number, SIG_DFL);
}

bool native_has_adx(void)
{
	static unsigned int features;
	unsigned int unused;

	if (!features)
		__get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
	return features & bit_ADX;
}

bool native_has_avx512(void)
{
	return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
	       __builtin_cpu_supports("avx512dq");
}

regset native_registers(void)
{
	return (ALL_FLAGS | GENERAL_REGISTERS | LOW_VECTORS |
		(native_has_avx512() ? HIGH_VECTORS | MASK_REGISTERS : 0)) &
	       ~REG(RSP);
}

/* The code, and a page of memory between two that fault. */
u8 *native_code(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };
	static u8 signal_stack[1 << 17];
	struct sigaction action = { .sa_handler = escape, .sa_flags = SA_ONSTACK | SA_NODEFER };

	if (native_entry)
		return native_entry;
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
		unit_skip("this processor lacks AVX2 or BMI2");
	native_is_wide = native_has_avx512();
	native_entry =
		mmap(NULL, NATIVE_CODE + 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(native_entry != MAP_FAILED);
	CHECK(!mprotect(native_entry, NATIVE_CODE, PROT_READ | PROT_WRITE | PROT_EXEC));
	CHECK(!mprotect(native_entry + NATIVE_CODE + PAGE, PAGE, PROT_READ | PROT_WRITE));
	CHECK(!sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) },
			   NULL));
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		CHECK(!sigaction(faults[i], &action, NULL));
	return native_entry;
}

static u8 *memory(void)
{
	return native_code() + NATIVE_CODE + PAGE;
}

u64 native_memory_address(void)
{
	return (u64)memory();
}

u64 native_random_word(struct random *random)
{
	static const u64 edges[] = { 0, 0, 1, UINT64_MAX, BIT(63), BIT(31), BIT(32), 64 };
	u64 word = random_next(random);

	return word % 8 ? scramble(word) : edges[word / 8 % ARRAY_SIZE(edges)];
}

static u64 *words_of(const struct native_state *state, unsigned int reg)
{
	return (u64 *)(reg < XMM0 ? &state->general[reg]
		       : reg < K0 ? state->vectors[reg - XMM0]
				  : &state->masks[reg - K0]);
}

static size_t bytes_of(unsigned int reg, size_t vector_bytes)
{
	return reg >= XMM0 && reg < K0 ? MIN(vector_bytes, native_is_wide ? 64 : 32) : 8;
}

void native_randomize_register(struct native_state *state, unsigned int reg, struct random *random)
{
	if (reg >= REG_LIMIT)
		state->flags ^= random_next(random) & BIT(flag_bits[reg - REG_LIMIT]);
	else
		for (size_t i = 0; i < bytes_of(reg, 64) / 8; i++)
			words_of(state, reg)[i] = native_random_word(random);
}

void native_randomize(struct native_state *state, struct random *random)
{
	*state = (struct native_state){ 0 };
	state->general[RSP] = native_memory_address() + NATIVE_RETURN_ADDRESS + 8;
	regset_for_each(reg, native_registers())
		native_randomize_register(state, reg, random);
	for (size_t i = 0; i < NATIVE_MEMORY; i += 8)
		store_integer(state->memory + i, 8, native_random_word(random));
}

bool native_run(const struct native_state *before, struct native_state *after)
{
	memcpy(&native_current, before, offsetof(struct native_state, memory));
	memcpy(memory(), before->memory, NATIVE_MEMORY);
	if (sigsetjmp(on_fault, 0))
		return is_running = false;
	is_running = true;
	native_call();
	is_running = false;
	memcpy(after, &native_current, offsetof(struct native_state, memory));
	memcpy(after->memory, memory(), NATIVE_MEMORY);
	memcpy(after->memory + NATIVE_RETURN_ADDRESS, before->memory + NATIVE_RETURN_ADDRESS, 8);
	after->flags &= ARITHMETIC_FLAGS;
	return true;
}

bool native_same_register(const struct native_state *a, unsigned int in_a,
			  const struct native_state *b, unsigned int in_b, size_t vector_bytes)
{
	if (in_a >= REG_LIMIT)
		return !((a->flags ^ b->flags) & BIT(flag_bits[in_a - REG_LIMIT]));
	return !memcmp(words_of(a, in_a), words_of(b, in_b), bytes_of(in_a, vector_bytes));
}

void native_copy_register(struct native_state *to, unsigned int in_to,
			  const struct native_state *from, unsigned int in_from)
{
	memcpy(words_of(to, in_to), words_of(from, in_from), bytes_of(in_to, 64));
}
