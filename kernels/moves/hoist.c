// SPDX-License-Identifier: GPL-2.0-or-later
/* After each misprediction, a chain starts that could have run while the branch waited. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; xor %rax,%r8; imul %r8,%r8; imul %r8,%r8; bt $40,%r8; jc 2f\n"
	"imul %rax,%rax; add $3,%rax; imul %rax,%rax; add $5,%rax; imul %rax,%rax; bswap %rax\n"
	"mov %rax,(%rdx)\n"
	"2: add %r8,%rax; add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; xor %rax,%r8; imul %r8,%r8; imul %r8,%r8; mov %rax,%r9\n"
	"imul %r9,%r9; add $3,%r9; imul %r9,%r9; add $5,%r9; imul %r9,%r9; bswap %r9\n"
	"bt $40,%r8; jc 2f; mov %r9,%rax; mov %rax,(%rdx)\n"
	"2: add %r8,%rax; add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#endif
