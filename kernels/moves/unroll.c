// SPDX-License-Identifier: GPL-2.0-or-later
/* A sum whose loop spends more on counting than on adding. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: add (%rdi),%rax; add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx; xor %edx,%edx\n"
	"1: add (%rdi),%rax; add 8(%rdi),%rdx; add 16(%rdi),%rax; add 24(%rdi),%rdx\n"
	"add 32(%rdi),%rax; add 40(%rdi),%rdx; add 48(%rdi),%rax; add 56(%rdi),%rdx\n"
	"add $64,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"add %rdx,%rax\n"
	"ret\n");
#endif
