// SPDX-License-Identifier: GPL-2.0-or-later
/* Each mispredicted branch is followed by a long wait for the next, whose input was there all
 * along. */
#include "kernel.h"

#define SCRAMBLE(x) \
	"imul " x "," x "; bswap " x "; imul " x "," x "; bswap " x "; imul " x "," x "\n"
#define USE "bt $40,%r8; jc 2f; mov %rax,(%rdx)\n2: add %r8,%rax\n"

#ifndef BY_HAND
COMPUTE("lea (%rdi,%rcx,8),%rcx\n"
	"1: mov (%rdi),%r8\n" SCRAMBLE("%r8") USE "add $8,%rdi; cmp %rdi,%rcx; jne 1b\n"
						  "ret\n");
#else
COMPUTE("lea -8(%rdi,%rcx,8),%rcx; mov (%rdi),%r9\n" SCRAMBLE(
	"%r9") "jmp 3f\n"
	       "1: add $8,%rdi; mov (%rdi),%r9\n" SCRAMBLE("%r9") USE
	"3: mov %r9,%r8; cmp %rdi,%rcx; jne 1b\n" USE "ret\n");
#endif
