// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: driver ALIGNMENT BEFORE AFTER
 * Prints what the unit's functions compute, and what a tracer or a patcher would find: each
 * address modulo ALIGNMENT, that many bytes around it, and where it calls __fentry__.
 */
#include <stdio.h>
#include <stdlib.h>

#include "unit.h"

word outside = 11, first_hook;
__thread word outside_thread = 13;

__asm__(".pushsection .text\n"
	".globl __fentry__\n"
	".type __fentry__, @function\n"
	"__fentry__:\n"
	"	cmpq $0, first_hook(%rip)\n"
	"	jne 1f\n"
	"	pushq (%rsp)\n"
	"	popq first_hook(%rip)\n"
	"1:	ret\n"
	".popsection");

word call_outside(word n)
{
	return n * 0x9e3779b97f4a7c15 >> 7;
}

static word exercise(const struct entry *entry)
{
	word words[WORDS], state = 1, digest = 0;

	for (word n = 0; n < 40; n++) {
		for (int i = 0; i < WORDS; i++)
			words[i] = state = call_outside(state) + n + 1;
		digest = digest * 33 + entry->function(words, n);
		for (int i = 0; i < WORDS; i++)
			digest = digest * 33 + words[i];
	}
	return digest;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (const struct entry *entry = entries; entry->name; entry++) {
		const unsigned char *code = (const unsigned char *)entry->function;

		first_hook = 0;
		printf("%s: result %lx", entry->name, exercise(entry));
		printf(", hook at %ld", first_hook ? (long)(first_hook - (word)code) : 0);
		printf(", misaligned by %lu, bytes", (word)code % strtoul(argv[1], NULL, 10));
		for (long i = -strtol(argv[2], NULL, 10); i < strtol(argv[3], NULL, 10); i++)
			printf(" %02x", code[i]);
		printf("\n");
	}
	return 0;
}
