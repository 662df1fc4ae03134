// SPDX-License-Identifier: GPL-2.0-or-later
/* Entries that go wrong. All but the last two are harmless while interrupts are on. */
#include <stdlib.h>

#define MASKED (!(__builtin_ia32_readeflags_u64() & 0x200))

volatile long *volatile wild = (long *)0x1230;
volatile long zero, turns;

long store_when_masked(void)
{
	if (MASKED)
		*wild = 7;
	return 0;
}

long libc_when_masked(void)
{
	return MASKED ? rand() : 0;
}

long hang_when_masked(void)
{
	while (MASKED)
		turns++;
	return 0;
}

long divide(void)
{
	return turns / zero;
}

long hang(void)
{
	for (;;)
		turns++;
}
