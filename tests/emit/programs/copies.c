// SPDX-License-Identifier: GPL-2.0-or-later
/* Traps unless memcpy, memmove and memset are right for all small sizes, alignments and overlaps.
 */
#include <string.h>

#define SPAN 200

static volatile unsigned char expected[SPAN];
static unsigned char bytes[SPAN];

static void fill(void)
{
	for (int i = 0; i < SPAN; i++)
		expected[i] = bytes[i] = i + 1;
}

static void compare(const void *result, int to)
{
	if (result != bytes + to)
		__builtin_trap();
	for (int i = 0; i < SPAN; i++)
		if (expected[i] != bytes[i])
			__builtin_trap();
}

static long check(long size)
{
	for (int to = 0; to < 100; to += to < 30 || to > 70 ? 7 : 1) {
		fill();
		for (int i = 0; i < size; i++)
			expected[to + i] = 0xa5;
		compare(memset(bytes + to, 0x1a5, size),
			to); // NOLINT: the value must be cut to a byte
		fill();
		for (int i = 0; i < size; i++)
			expected[to + i] = 50 + i + 1;
		if (to + size <= 50 || to >= 50 + size)
			compare(memcpy(bytes + to, bytes + 50, size), to);
		else
			compare(memmove(bytes + to, bytes + 50, size), to);
	}
	return size;
}

long compute(void)
{
	long sum = 0;

	for (long size = 0; size <= 70; size++)
		sum += check(size);
	return sum;
}
