// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash is computed for every element, and needed for hardly any. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; mov %r8,%r9; imul %r8,%r9; rol $23,%r9; imul %r8,%r9; bswap %r9; imul %r8,%r9\n"
	"add %r8,%rax; test %r8,%r8; js 3f\n"
	"2: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n"
	"3: mov %r9,(%rdx); jmp 2b\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; add %r8,%rax; test %r8,%r8; js 3f\n"
	"2: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n"
	"3: mov %r8,%r9; imul %r8,%r9; rol $23,%r9; imul %r8,%r9; bswap %r9; imul %r8,%r9\n"
	"mov %r9,(%rdx); jmp 2b\n");
#endif
