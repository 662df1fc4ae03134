// SPDX-License-Identifier: GPL-2.0-or-later
/* The usual way round this loop jumps over two blocks that hardly ever run. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test %r8,%r8; jne 2f; movq $1,(%rdx)\n"
	"2: add %r8,%rax; test %r8,%r8; jns 3f; movq $2,8(%rdx)\n"
	"3: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8; test %r8,%r8; je 4f\n"
	"2: add %r8,%rax; test %r8,%r8; js 5f\n"
	"3: add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
	"ret\n"
	"4: movq $1,(%rdx); jmp 2b\n"
	"5: movq $2,8(%rdx); jmp 3b\n");
#endif
