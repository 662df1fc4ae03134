/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What these kernels share. Each is in assembly, since a compiler would make the move itself, and
 * has the version that one would write by hand under BY_HAND.
 */
#include <stdint.h>
#include <stdlib.h>

#define COUNT 1024

_Alignas(64) uint64_t first[COUNT], second[COUNT], third[COUNT];
uint64_t count = COUNT;

static uint64_t draw(uint64_t *state)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return (*state ^ *state >> 31) >> 2 | 1;
}

void prepare(void)
{
	uint64_t state = rand();

	for (int n = 0; n < COUNT; n++) {
		first[n] = draw(&state);
		second[n] = first[n] ^ first[n] >> 17;
	}
}

/* The body finds the three arrays in %rdi, %rsi and %rdx, the count in %rcx, and 0 in %rax. */
#define COMPUTE(body)                                                              \
	__asm__(".text; .globl compute; .type compute,@function; .p2align 4\n"     \
		"compute: lea first(%rip),%rdi; lea second(%rip),%rsi\n"           \
		"lea third(%rip),%rdx; mov count(%rip),%rcx; xor %eax,%eax\n" body \
		".size compute,.-compute")
