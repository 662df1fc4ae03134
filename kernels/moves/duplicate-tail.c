// SPDX-License-Identifier: GPL-2.0-or-later
/* Two arms take turns, and one jumps to the tail that they share. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test $8,%dil; je 2f; mov %r8,(%rdx); jmp 3f\n"
	"2: mov %r8,8(%rdx); add %r8,%rax\n"
	"3: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test $8,%dil; je 2f; mov %r8,(%rdx); add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n"
	"2: mov %r8,8(%rdx); add %r8,%rax; add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#endif
