// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes UTF-8 text that mixes scripts. The length of each character decides the path, so a branch
 * predictor that has seen the text before makes it several times cheaper than it is.
 */
#include <stdint.h>
#include <stdlib.h>

#define CHARACTERS 384

_Alignas(64) uint8_t text[4 * CHARACTERS];
_Alignas(64) uint32_t points[CHARACTERS];
uint64_t text_size;

void prepare(void)
{
	/* Latin, Cyrillic, Han and emoji, which take one to four bytes. */
	static const uint32_t first[] = { 0x20, 0x410, 0x4e00, 0x1f600 };
	static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 }, mix[] = { 0, 0, 0, 0, 1, 1, 2, 3 };
	uint8_t *out = text;

	for (int n = 0; n < CHARACTERS; n++) {
		int drawn = rand() >> 8, following = mix[drawn & 7];
		uint32_t point = first[following] + (drawn >> 3) % 80;

		*out++ = lead[following] | point >> 6 * following;
		while (following--)
			*out++ = 0x80 | (point >> 6 * following & 0x3f);
	}
	text_size = out - text;
}

/* Takes well-formed text, and returns the sum of its code points. */
unsigned long compute(void)
{
	const uint8_t *in = text, *end = text + text_size;
	unsigned long sum = 0;

	for (uint32_t *out = points; in < end; out++) {
		uint32_t point = in[0];

		if (point < 0x80) {
			in += 1;
		} else if (point < 0xe0) {
			point = (point & 0x1f) << 6 | (in[1] & 0x3f);
			in += 2;
		} else if (point < 0xf0) {
			point = (point & 0x0f) << 12 | (in[1] & 0x3f) << 6 | (in[2] & 0x3f);
			in += 3;
		} else {
			point = (point & 0x07) << 18 | (in[1] & 0x3f) << 12 | (in[2] & 0x3f) << 6 |
				(in[3] & 0x3f);
			in += 4;
		}
		*out = point;
		sum += point;
	}
	return sum;
}
