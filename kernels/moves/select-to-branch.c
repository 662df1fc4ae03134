// SPDX-License-Identifier: GPL-2.0-or-later
/* A select that always goes one way puts a load and a product before the next address. */
#include "kernel.h"

#ifndef BY_HAND
COMPUTE("xor %r9d,%r9d; mov $-1,%r11\n"
	"1: mov (%rdi,%r9,8),%r8; imul %r8,%r8; add %r8,%rax; lea 1(%r9),%r10\n"
	"cmp %r11,%r8; cmovne %r10,%r9; dec %rcx; jne 1b\n"
	"ret\n");
#else
COMPUTE("xor %r9d,%r9d; mov $-1,%r11\n"
	"1: mov (%rdi,%r9,8),%r8; imul %r8,%r8; add %r8,%rax\n"
	"cmp %r11,%r8; je 2f; inc %r9\n"
	"2: dec %rcx; jne 1b\n"
	"ret\n");
#endif
