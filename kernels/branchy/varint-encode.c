// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes signed numbers as protocol buffers do. Most take one byte, and the others up to five. */
#include <stdint.h>
#include <stdlib.h>

#define COUNT 512

_Alignas(64) int32_t numbers[COUNT];
_Alignas(64) uint8_t packed[5 * COUNT];

void prepare(void)
{
	for (int n = 0; n < COUNT; n++) {
		int drawn = rand() >> 8, bits = drawn & 3 ? 6 : 6 + (drawn >> 2) % 24;

		numbers[n] = (rand() >> (31 - bits)) * (drawn & 4096 ? -1 : 1);
	}
}

long compute(void)
{
	uint8_t *out = packed;

	for (int n = 0; n < COUNT; n++) {
		uint32_t code =
			numbers[n] < 0 ? ~(uint32_t)numbers[n] * 2 + 1 : (uint32_t)numbers[n] * 2;

		while (code >= 0x80) {
			*out++ = code | 0x80;
			code >>= 7;
		}
		*out++ = code;
	}
	return out - packed;
}
