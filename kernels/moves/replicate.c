// SPDX-License-Identifier: GPL-2.0-or-later
/* A search, which no count ends, and so takes a branch for every element. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("movq $0,-8(%rdi,%rcx,8); xor %edx,%edx\n"
	"1: mov (%rdi),%r8; add $8,%rdi; add %r8,%rax; xor %r8,%rdx; mov %rax,(%rsi); test %r8,%r8; jne 1b\n"
	"add %rdx,%rax\n"
	"ret\n");
#else
COMPUTE("movq $0,-8(%rdi,%rcx,8); xor %edx,%edx\n"
	"1: .rept 3\n"
	"mov (%rdi),%r8; add $8,%rdi; add %r8,%rax; xor %r8,%rdx; mov %rax,(%rsi); test %r8,%r8; je 2f\n"
	".endr\n"
	"mov (%rdi),%r8; add $8,%rdi; add %r8,%rax; xor %r8,%rdx; mov %rax,(%rsi); test %r8,%r8; jne 1b\n"
	"2: add %rdx,%rax\n"
	"ret\n");
#endif
