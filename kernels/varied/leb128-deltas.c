// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Restores a time series from its differences, which are stored zigzag-coded in LEB128. The inner
 * loop runs one to four times, as the data has it, and its exit is the branch that is mispredicted.
 */
#include <stdint.h>
#include <stdlib.h>

#define COUNT 320

_Alignas(64) uint8_t packed[4 * COUNT];
_Alignas(64) int64_t series[COUNT];

void prepare(void)
{
	uint8_t *out = packed;

	for (int n = 0; n < COUNT; n++) {
		uint32_t drawn = rand(), code = drawn >> 3 >> 7 * (drawn & 3);

		for (; code >= 0x80; code >>= 7)
			*out++ = code | 0x80;
		*out++ = code;
	}
}

long compute(void)
{
	const uint8_t *in = packed;
	int64_t value = 0;

	for (int n = 0; n < COUNT; n++) {
		uint64_t code = 0;
		unsigned int shift = 0;
		uint8_t byte;

		do {
			byte = *in++;
			code |= (uint64_t)(byte & 0x7f) << shift;
			shift += 7;
		} while (byte & 0x80);
		value += (int64_t)(code >> 1 ^ -(code & 1));
		series[n] = value;
	}
	return value;
}
