// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The dot product of two sparse vectors, by merging their sorted indices. Which side advances is as
 * good as a coin toss, and only a match does any arithmetic.
 */
#include <stdint.h>
#include <stdlib.h>

#define ENTRIES 256

_Alignas(64) uint32_t indices[2][ENTRIES];
_Alignas(64) int32_t weights[2][ENTRIES];

void prepare(void)
{
	for (int side = 0; side < 2; side++) {
		uint32_t index = 0;

		for (int n = 0; n < ENTRIES; n++) {
			int drawn = rand() >> 8;

			indices[side][n] = index += 1 + (drawn & 3);
			weights[side][n] = (drawn >> 2) % 2001 - 1000;
		}
	}
}

long compute(void)
{
	long left = 0, right = 0, sum = 0;

	while (left < ENTRIES && right < ENTRIES) {
		if (indices[0][left] < indices[1][right])
			left++;
		else if (indices[0][left] > indices[1][right])
			right++;
		else
			sum += (long)weights[0][left++] * weights[1][right++];
	}
	return sum;
}
