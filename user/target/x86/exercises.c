// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/exercises.h"

/* Each doubles 21 in the registers that its extension adds. */
static const char avx[] = "	push $21\n"
			  "	vpbroadcastd (%rsp), %ymm15\n"
			  "	vpaddd %ymm15, %ymm15, %ymm15\n"
			  "	vextracti128 $1, %ymm15, %xmm0\n"
			  "	vmovd %xmm0, %eax\n"
			  "	vzeroupper\n"
			  "	pop %rcx\n"
			  "	ret\n";

static const char avx512[] = "	mov $21, %eax\n"
			     "	vpbroadcastd %eax, %zmm31\n"
			     "	kxnorw %k7, %k7, %k7\n"
			     "	vpaddd %zmm31, %zmm31, %zmm31{%k7}{z}\n"
			     "	vextracti32x4 $3, %zmm31, %xmm0\n"
			     "	vmovd %xmm0, %eax\n"
			     "	vzeroupper\n"
			     "	ret\n";

/* Three tiles of one row of 4 bytes. */
static const char amx[] = "	ldtilecfg 1f(%rip)\n"
			  "	push $21\n"
			  "	tileloadd (%rsp), %tmm1\n"
			  "	movl $2, (%rsp)\n"
			  "	tileloadd (%rsp), %tmm2\n"
			  "	tilezero %tmm0\n"
			  "	tdpbssd %tmm2, %tmm1, %tmm0\n"
			  "	tilestored %tmm0, (%rsp)\n"
			  "	tilerelease\n"
			  "	pop %rax\n"
			  "	ret\n"
			  ".pushsection .rodata\n"
			  "1:	.quad 1, 0\n"
			  "	.short 4, 4, 4\n"
			  "	.zero 26\n"
			  "	.byte 1, 1, 1\n"
			  "	.zero 13\n"
			  ".popsection\n";

const struct exercise exercises[] = { { "bad pointer", "mov 8, %rax\nret\n", "page fault on read" },
				      { "bad opcode", "ud2\n", "invalid opcode" },
				      { "division by 0", "xor %ecx, %ecx\ndiv %ecx\nret\n",
					"divide error" },
				      { "AVX2", avx, .needs = "avx2" },
				      { "AVX-512", avx512, .needs = "avx512f" },
				      { "AMX", amx, .needs = "amx_int8" },
				      { 0 } };

const char exercise_entry[] = "	jmp body\n";

const char exercise_endless_loop[] = "1:	jmp 1b\n";

const char exercise_longest_pause[] = "	xor %esi, %esi\n"
				      "	rdtsc\n"
				      "	mov %eax, %edi\n"
				      "	mov $1 << 26, %r8d\n"
				      "1:	rdtsc\n"
				      "	sub %edi, %eax\n"
				      "	add %eax, %edi\n"
				      "	cmp %eax, %esi\n"
				      "	cmovb %eax, %esi\n"
				      "	sub %rax, %r8\n"
				      "	ja 1b\n"
				      "	mov %esi, %eax\n"
				      "	ret\n";

const char exercise_indirect_calls[] = "	mov $1000, %ecx\n"
				       "	lea 2f(%rip), %rdx\n"
				       "1:	call *%rdx\n"
				       "	sub $1, %ecx\n"
				       "	jnz 1b\n"
				       "2:	ret\n";
