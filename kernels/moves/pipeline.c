// SPDX-License-Identifier: GPL-2.0-or-later
/* Each element's chain is longer than the scheduler can overlap. By hand, it has four stages. */
#include "kernel.h"

#define STAGE(x) "mulsd %xmm8," x "; addsd %xmm9," x "; mulsd %xmm8," x "; addsd %xmm9," x "\n"
#define FACTORS \
	"mov $3,%eax; cvtsi2sd %eax,%xmm8; mov $5,%eax; cvtsi2sd %eax,%xmm9; xor %eax,%eax\n"
#define LOAD "movd (%rdi,%rax,8),%xmm0; cvtdq2pd %xmm0,%xmm0\n"

#ifndef BY_HAND
COMPUTE(FACTORS
	"sub $3,%rcx\n"
	"1:" LOAD STAGE("%xmm0") STAGE("%xmm0") STAGE("%xmm0")
		STAGE("%xmm0") "movsd %xmm0,24(%rdx,%rax,8); inc %rax; cmp %rax,%rcx; jne 1b\n"
			       "mov 16(%rdx,%rax,8),%rax; ret\n");
#else
COMPUTE(FACTORS "xorps %xmm1,%xmm1; xorps %xmm2,%xmm2; xorps %xmm3,%xmm3\n"
		"1:" STAGE("%xmm3") "movsd %xmm3,(%rdx,%rax,8); movaps %xmm2,%xmm3\n" STAGE(
			"%xmm3") "movaps %xmm1,%xmm2\n" STAGE("%xmm2")
			LOAD STAGE("%xmm0") "movaps %xmm0,%xmm1; inc %rax; cmp %rax,%rcx; jne 1b\n"
					    "mov -8(%rdx,%rax,8),%rax; ret\n");
#endif
