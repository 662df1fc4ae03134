// SPDX-License-Identifier: GPL-2.0-or-later
/* Expands LZ77 tokens, each with a run of literals and a match. Short runs end unpredictably. */
#include <stdint.h>
#include <stdlib.h>

#define TOKENS 96
#define HISTORY 256

_Alignas(64) uint8_t packed[TOKENS * 18];
_Alignas(64) uint8_t window[HISTORY + TOKENS * 34];
uint64_t packed_size;

void prepare(void)
{
	uint8_t *out = packed;

	for (int n = 0; n < HISTORY; n++)
		window[n] = rand() >> 8;
	for (int n = 0; n < TOKENS; n++) {
		int drawn = rand() >> 4, literals = (drawn & 15) >> (drawn >> 4 & 3);

		*out++ = literals << 4 | (drawn >> 6 & 15) >> (drawn >> 10 & 1);
		while (literals--)
			*out++ = rand() >> 8;
		*out++ = rand() >> 8;
	}
	packed_size = out - packed;
}

long compute(void)
{
	const uint8_t *in = packed, *end = packed + packed_size;
	uint8_t *out = window + HISTORY;

	while (in < end) {
		unsigned int token = *in++, literals = token >> 4, length = (token & 15) + 3;
		const uint8_t *match;

		while (literals--)
			*out++ = *in++;
		match = out - 1 - *in++;
		while (length--)
			*out++ = *match++;
	}
	return out - window;
}
