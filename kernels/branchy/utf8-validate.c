// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks that text is well-formed UTF-8. It is mostly ASCII, with other scripts in between. */
#include <stdint.h>
#include <stdlib.h>

#define CHARACTERS 1024

_Alignas(64) uint8_t text[4 * CHARACTERS];
uint64_t text_size;

void prepare(void)
{
	static const uint32_t first[] = { 0x20, 0x410, 0x4e00, 0x1f600 };
	static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	uint8_t *out = text;

	for (int n = 0; n < CHARACTERS; n++) {
		int drawn = rand() >> 8, kind = drawn & 63;
		int following = kind < 56 ? 0 : kind < 61 ? 1 : kind < 63 ? 2 : 3;
		uint32_t point = first[following] + (drawn >> 6) % 80;

		*out++ = lead[following] | point >> 6 * following;
		while (following--)
			*out++ = 0x80 | (point >> 6 * following & 0x3f);
	}
	text_size = out - text;
}

/* Returns how many bytes are well-formed. */
long compute(void)
{
	const uint8_t *in = text, *end = text + text_size;

	while (in < end) {
		unsigned int lead = in[0], low = 0x80, high = 0xbf, length;

		if (lead < 0x80) {
			in++;
			continue;
		}
		if (lead < 0xc2 || lead > 0xf4)
			break;
		length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
		if (lead == 0xe0)
			low = 0xa0;
		else if (lead == 0xed)
			high = 0x9f;
		else if (lead == 0xf0)
			low = 0x90;
		else if (lead == 0xf4)
			high = 0x8f;
		if (end - in < length || in[1] < low || in[1] > high ||
		    (length > 2 && (in[2] & 0xc0) != 0x80) ||
		    (length > 3 && (in[3] & 0xc0) != 0x80))
			break;
		in += length;
	}
	return in - text;
}
