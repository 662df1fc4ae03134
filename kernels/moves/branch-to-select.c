// SPDX-License-Identifier: GPL-2.0-or-later
/* A branch on a random bit, between two short arms. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test $256,%r8d; je 2f; add %r8,%rax; jmp 3f\n"
	"2: xor %r8,%rax\n"
	"3: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; lea (%rax,%r8),%r9; xor %r8,%rax; test $256,%r8d; cmovne %r9,%rax\n"
	"add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#endif
