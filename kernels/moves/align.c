// SPDX-License-Identifier: GPL-2.0-or-later
/* Of two short loops, one lies across two lines of the cache wherever the other does not. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("xor %r9d,%r9d\n"
	"1: mov (%rdi,%r9,8),%r8d; add %r8,%rax; inc %r9d; cmp %r9d,%ecx; jne 1b\n"
	"mov %rax,(%rdx); mov %rax,8(%rdx); mov %rax,0x100(%rdx); mov %eax,0x108(%rdx)\n"
	"mov %rax,0x110(%rdx); mov %rax,16(%rdx); xor %r9d,%r9d\n"
	"2: mov (%rsi,%r9,8),%r8d; xor %r8,%rax; inc %r9d; cmp %r9d,%ecx; jne 2b\n"
	"ret\n");
#else
COMPUTE("xor %r9d,%r9d; .p2align 6\n"
	"1: mov (%rdi,%r9,8),%r8d; add %r8,%rax; inc %r9d; cmp %r9d,%ecx; jne 1b\n"
	"mov %rax,(%rdx); mov %rax,8(%rdx); mov %rax,0x100(%rdx); mov %eax,0x108(%rdx)\n"
	"mov %rax,0x110(%rdx); mov %rax,16(%rdx); xor %r9d,%r9d; .p2align 6\n"
	"2: mov (%rsi,%r9,8),%r8d; xor %r8,%rax; inc %r9d; cmp %r9d,%ecx; jne 2b\n"
	"ret\n");
#endif
