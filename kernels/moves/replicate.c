// SPDX-License-Identifier: GPL-2.0-or-later
/* Every other element is stored. In two copies of the loop, each branch always goes one way. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test $8,%dil; je 2f; mov %r8,(%rdx)\n"
	"2: add %r8,%rax; add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test $8,%dil; jne 4f\n"
	"2: add %r8,%rax; add $8,%rdi; cmp %rdi,%rcx; je 5f\n"
	"mov (%rdi),%r8; test $8,%dil; je 3f; mov %r8,(%rdx)\n"
	"3: add %r8,%rax; add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"5: ret\n"
	"4: mov %r8,(%rdx); jmp 2b\n");
#endif
