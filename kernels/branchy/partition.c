// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits keys about a pivot into another array, from both ends. The branch is a coin toss. */
#include <stdint.h>
#include <stdlib.h>

#define COUNT 512

_Alignas(64) int32_t keys[COUNT], parted[COUNT];
int32_t pivot;

void prepare(void)
{
	for (int n = 0; n < COUNT; n++)
		keys[n] = rand() >> 8;
	pivot = RAND_MAX >> 9;
}

/* Returns how many are below the pivot. */
long compute(void)
{
	int32_t *low = parted, *high = parted + COUNT, limit = pivot;

	for (int n = 0; n < COUNT; n++) {
		if (keys[n] < limit)
			*low++ = keys[n];
		else
			*--high = keys[n];
	}
	return low - parted;
}
