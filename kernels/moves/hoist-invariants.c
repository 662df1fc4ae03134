// SPDX-License-Identifier: GPL-2.0-or-later
/* A key is derived again for most elements, in a block that not all of them reach. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("mov %rcx,%r9; lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test %r8,%r8; je 2f\n"
	"mov %r9,%r10; imul %r9,%r10; rol $17,%r10; imul %r9,%r10; bswap %r10; imul %r9,%r10\n"
	"xor %r10,%r8; add %r8,%rax\n"
	"2: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("mov %rcx,%r9; lea (%rdi,%rcx,8),%rcx\n"
	"mov %r9,%r10; imul %r9,%r10; rol $17,%r10; imul %r9,%r10; bswap %r10; imul %r9,%r10\n"
	"1: mov (%rdi),%r8; test %r8,%r8; je 2f\n"
	"xor %r10,%r8; add %r8,%rax\n"
	"2: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#endif
