// SPDX-License-Identifier: GPL-2.0-or-later
#include "blur.h"

static _Thread_local long rows;
static uint64_t bytes_summed;

__attribute__((noinline)) static void blur_row(uint8_t *restrict to, const uint8_t *restrict from,
					       size_t width)
{
	for (size_t x = 1; x + 1 < width; x++)
		to[x] = (from[x - 1] + 2 * from[x] + from[x + 1] + 2) / 4;
	rows++;
}

void blur(uint8_t *to, const uint8_t *from)
{
	for (size_t y = 0; y < HEIGHT; y++)
		blur_row(to + y * WIDTH, from + y * WIDTH, WIDTH - y % 2);
}

uint64_t checksum(const uint8_t *bytes, size_t size)
{
	uint32_t sum = 0, mixed = 0;

	for (size_t i = 0; i < size; i++) {
		sum += bytes[i];
		mixed ^= bytes[i] + (uint32_t)i;
	}
	bytes_summed += size;
	return ((uint64_t)sum << 32 | mixed) + bytes_summed;
}

long rows_blurred(void)
{
	return rows;
}
