// SPDX-License-Identifier: GPL-2.0-or-later
/* Three pointers and a counter, where one index would do. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("xor %r9d,%r9d\n"
	"1: mov (%rdi),%r8; xor (%rsi),%r8; mov %r8,(%rdx); add %r8,%rax\n"
	"add $8,%rdi; add $8,%rsi; add $8,%rdx; add $1,%r9; cmp %rcx,%r9; jne 1b\n"
	"xor %edx,%edx\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rdi; lea (%rsi,%rcx,8),%rsi; lea (%rdx,%rcx,8),%rdx; neg %rcx\n"
	"1: mov (%rdi,%rcx,8),%r8; xor (%rsi,%rcx,8),%r8; mov %r8,(%rdx,%rcx,8); add %r8,%rax\n"
	"add $1,%rcx; jne 1b\n"
	"xor %edx,%edx\n"
	"ret\n");
#endif
