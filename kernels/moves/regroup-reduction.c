// SPDX-License-Identifier: GPL-2.0-or-later
/* A product of two arrays, each of whose factors waits for the one before. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("mov $1,%eax; lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; mov (%rsi),%r9; or $1,%r8; or $1,%r9; imul %r8,%rax; imul %r9,%rax\n"
	"add $8,%rdi; add $8,%rsi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("mov $1,%eax; mov $1,%edx; lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; mov (%rsi),%r9; mov 8(%rdi),%r10; mov 8(%rsi),%r11\n"
	"or $1,%r8; or $1,%r9; or $1,%r10; or $1,%r11\n"
	"imul %r9,%r8; imul %r11,%r10; imul %r8,%rax; imul %r10,%rdx\n"
	"add $16,%rdi; add $16,%rsi; cmp %rdi,%rcx; jne 1b\n"
	"imul %rdx,%rax\n"
	"ret\n");
#endif
